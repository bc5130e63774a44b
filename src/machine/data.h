/* What is behind the data addresses of a process. */
#pragma once

#include "machine/resolve.h"

/* The offset of memory that is known only as a whole. */
#define NO_VARIABLE UINT64_MAX

void data_apply_map(struct machine *machine, const struct thread *thread,
		    const struct record *record);

/* The offset is an ELF address of the DSO, or NO_VARIABLE. */
struct code resolve_data(struct machine *machine, const struct thread *thread, uint64_t address);

/* The same for only the variables of files, which needs no maps of data. Else it has no DSO. */
struct code resolve_variable(const struct thread *thread, uint64_t address);
