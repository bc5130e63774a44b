/* From an address to a DSO and an offset, which stay true when the maps have changed. */
#pragma once

#include "machine/machine.h"

/* These give the set's `unknown` for an address that is not mapped. They may wait for a worker. */

struct code resolve_user(struct machine *machine, const struct thread *thread, uint64_t address,
			 uint64_t time);
struct code resolve_kernel(struct machine *machine, uint64_t address);

/* The instruction that a sample interrupted. For a guest's, the machine must be that guest. */
struct code resolve_sample(struct machine *machine, const struct thread *thread,
			   const struct record *sample);
