/*
 * The DWARF sections of one file, decompressed and in memory, and libdw's views of them.
 *
 * libdw is never given a real file. It would read sections that are of no use here, may not know
 * their compression, and would open whatever dwz and split files they name, unchecked. A view is an
 * ELF header in memory that lists some of the sections or, for a unit of a package, parts of them.
 */
#pragma once

#include "elf/elf_file.h"

#include <elfutils/libdw.h>

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_RNGLISTS,
	/* Of a split file, these are not read: */
	DEBUG_RANGES,
	DEBUG_ADDR,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_TYPES,
	DEBUG_SECTION_COUNT
};

struct dwarf_parts {
	struct cursor of[DEBUG_SECTION_COUNT]; /* empty for one that is missing */
};

/* Set the first two members, and zero the others. */
struct dwarf_sections {
	bool is_split;     /* their names end in .dwo */
	size_t views_left; /* how many more may be opened */
	struct dwarf_parts parts;
	uint8_t *memory; /* room for the views' headers, and then the sections */
	size_t size;
};

/* Returns an errno: EFBIG if they take more than `limit`, or as elf_section_copy() does. */
int dwarf_sections_read(struct dwarf_sections *sections, const struct elf_file *file, size_t limit);
void dwarf_sections_deinit(struct dwarf_sections *sections);

/* The parts must lie within the sections. NULL if libdw refuses them. */
Dwarf *dwarf_view_open(struct dwarf_sections *sections, const struct dwarf_parts *parts);
/* NULL is allowed. */
void dwarf_view_close(Dwarf *view);
