/* Finds the entries that enclose one. DWARF links an entry only to its children and siblings. */
#pragma once

#include "base/u64map.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/* The children of the entries that searches have passed. All zeros is an empty one. */
struct dwarf_parents {
	struct u64map children; /* by an entry's address */
};

/* Fails for an entry at the top of its unit. */
bool dwarf_parent(struct dwarf_parents *parents, Dwarf_Die *die, Dwarf_Die *parent);

void dwarf_parents_deinit(struct dwarf_parents *parents);
