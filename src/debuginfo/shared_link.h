/*
 * The link from DWARF to the shared file that dwz has moved a part of it into. It is in
 * .gnu_debugaltlink or, as DWARF 5 has it, in .debug_sup, with a checksum in the build id's place.
 */
#pragma once

#include "elf/elf_file.h"

struct shared_link {
	const char *name; /* valid until the file is closed */
	struct build_id id;
};

/* False if the file has no link. */
bool shared_link_read(const struct elf_file *file, struct shared_link *link);

/* The id by which links refer to a shared file. */
struct build_id shared_file_id(const struct elf_file *file);
