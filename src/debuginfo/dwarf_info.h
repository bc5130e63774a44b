/*
 * Source lines and inlined functions, from DWARF.
 *
 * This folder finds and reads debug information. debug_file.h searches the disk for a separate
 * debug file, in the places that symbol_options.h and perf_cache.h give, and debuginfod.h downloads
 * one. dwarf_sections.h reads the DWARF, shared_link.h leads to a part of it that dwz has moved,
 * and skeleton.h and split_file.h to those that the compiler has split off. dwarf_names.h names a
 * function, with the scopes that dwarf_parents.h finds. go_position.h gives the same answers from
 * Go's own table. source_file.h and source_text.h hold the source files that DWARF names. Reading
 * any of these may block, so jobs do it.
 */
#pragma once

#include "debuginfo/source_position.h"
#include "elf/elf_file.h"

#define MAX_DWARF_SIZE (2048 * MIB)

struct dwarf_info;
struct skeleton;

bool dwarf_info_present(const struct elf_file *file);

/*
 * Reads all that it will need of these files, so that the descriptors can be closed. `shared` is of
 * the dwz file that the DWARF refers to, or -1. Returns NULL with errno: ENOENT if it lacks that
 * file, EFBIG past MAX_DWARF_SIZE, ENOTSUP if it needs zstd, and EINVAL if it is damaged.
 */
struct dwarf_info *dwarf_info_load(int fd, int shared);
void dwarf_info_destroy(struct dwarf_info *info);
size_t dwarf_info_bytes(const struct dwarf_info *info);

/* Whether some of it is in split files (split_file.h), which are read as they are needed. */
bool dwarf_info_is_split(const struct dwarf_info *info);

/*
 * The skeleton of the unit that has the address, if its split file is yet to be read; else NULL. A
 * unit is given only once, as a file that is missing should not be sought for each address.
 */
const struct skeleton *dwarf_info_next_skeleton(struct dwarf_info *info, uint64_t address);

/* Takes that unit from a file that may have it. Returns an errno, as split_files_add() does. */
int dwarf_info_add_split_file(struct dwarf_info *info, uint64_t address,
			      const struct elf_file *file);

void dwarf_info_look_up(struct dwarf_info *info, uint64_t address,
			struct source_position *position);
