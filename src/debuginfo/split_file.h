/*
 * The files of split DWARF. With -gsplit-dwarf a program keeps only a skeleton of each unit, with
 * its lines and addresses. The unit's entries are in a .dwo file of their own, or in a .dwp file: a
 * package of many units, with an index. A 64-bit id ties a unit to its skeleton.
 */
#pragma once

#include "debuginfo/dwarf_sections.h"

struct split_unit {
	Dwarf *view;
	Dwarf_Die root;
	struct dwarf_parts parts;
};

/* The files that have been read for one program. All zeros is none. */
struct split_files {
	VEC(struct split_file *) files;
	size_t size; /* of their sections */
};

/* Finds a unit in a package that has been read. Its view must be closed before the files are. */
bool split_files_find(struct split_files *files, uint64_t id, struct split_unit *unit);

/*
 * The same in another file, which is kept if it has the unit. Returns an errno: ESTALE if it lacks
 * the unit, or as dwarf_sections_read() does.
 */
int split_files_add(struct split_files *files, const struct elf_file *file, size_t limit,
		    uint64_t id, struct split_unit *unit);

void split_files_deinit(struct split_files *files);
