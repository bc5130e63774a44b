/* The functions that an .eh_frame or .debug_frame section describes. */
#pragma once

#include "elf/elf_file.h"

struct frame_section {
	const uint8_t *bytes;
	size_t size;
	uint64_t address; /* where it is loaded, which its relative pointers count from */
	bool is_eh_frame;
};

struct frame_entry {
	uint64_t start;
	uint32_t size;
	uint32_t offset, cie_offset; /* in the section */
};

typedef VEC(struct frame_entry) frame_entry_vec;

/* The bytes stay the file's. .eh_frame is found without section headers too. */
bool frame_section_find_eh(const struct elf_file *file, struct frame_section *section);
bool frame_section_find_debug(const struct elf_file *file, struct frame_section *section);

/* Appends the entries, and sorts them. A damaged section gives those before the damage. */
void frame_section_list(const struct frame_section *section, const unsigned char ident[EI_NIDENT],
			frame_entry_vec *entries);
