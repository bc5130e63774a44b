/* Source lines and inlined functions, from Go's function table. */
#pragma once

#include "debuginfo/source_position.h"
#include "elf/go_table.h"

/* Fills in an empty position. `function` is the one that holds the address. */
void go_position_look_up(const struct go_table *table, const struct go_function *function,
			 uint64_t address, struct source_position *position);
