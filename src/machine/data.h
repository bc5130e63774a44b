/* What is behind the data addresses of a process. */
#pragma once

#include "machine/resolve.h"

/* The offset of memory that is known only as a whole. */
#define NO_VARIABLE UINT64_MAX

void data_apply_map(struct machine *machine, const struct thread *thread,
		    const struct record *record);

/* The offset is an ELF address of the DSO, or NO_VARIABLE. */
struct code resolve_data(struct machine *machine, const struct thread *thread, uint64_t address);
