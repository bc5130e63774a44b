/* Finds out which runtime a process has, from the files that it maps. These may wait. */
#pragma once

#include "machine/machine.h"

/* The process's DSO of generated code, which is made if need be and told of its runtime. */
struct dso *process_generated_dso(struct machine *machine, const struct thread *thread,
				  uint64_t time);

/*
 * Gives the process its `vm` or `interpreter`, if that file defines a runtime whose frames can be
 * read.
 */
void process_find_vm(struct machine *machine, const struct thread *thread, struct dso *file);

/*
 * Has a process's runtime read before any of its samples, as those that are older than the first
 * reading cannot be proven. It looks only at large files, so that a native process pays little.
 */
void process_open_vm_early(struct machine *machine, const struct thread *thread);
