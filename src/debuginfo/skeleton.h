/*
 * What a program keeps of a split unit (split_file.h). The unit's entries give their addresses as
 * indexes into the skeleton's tables. libdw follows those only if it has opened the split file
 * itself, so that is done here.
 */
#pragma once

#include "debuginfo/split_file.h"

struct skeleton {
	uint64_t id;
	const char *name;      /* of the .dwo file */
	const char *directory; /* where it was compiled; or NULL */

	uint16_t version;
	uint8_t address_size, offset_size;
	uint64_t base_address;
	struct cursor addresses, ranges; /* from the unit's first on */
};

/* False for any other unit. `parts` are those of the program. */
bool skeleton_read(struct skeleton *skeleton, Dwarf_Die *unit, const struct dwarf_parts *parts);

struct range_sink {
	void (*take)(void *context, uint64_t start, uint64_t end);
	void *context;
};

/* Gives each range of the code of an entry in the skeleton's split unit. */
void skeleton_list_ranges(const struct skeleton *skeleton, const struct split_unit *unit,
			  Dwarf_Die *die, struct range_sink sink);

/* The address that an attribute of such an entry gives, or 0. */
uint64_t skeleton_address(const struct skeleton *skeleton, Dwarf_Attribute *attribute);
