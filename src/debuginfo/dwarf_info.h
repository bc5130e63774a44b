/*
 * Source lines and inlined functions, from DWARF.
 *
 * This folder finds and reads debug information. debug_file.h searches the disk for a separate
 * debug file, in the places that symbol_options.h and perf_cache.h give, and debuginfod.h downloads
 * one. source_file.h and source_text.h hold the source files that DWARF names. Reading any of these
 * may block, so jobs do it.
 */
#pragma once

#include "debuginfo/source_position.h"
#include "elf/elf_file.h"

#define MAX_DWARF_SIZE (2048 * MIB)

struct dwarf_info;

bool dwarf_info_present(const struct elf_file *file);

/*
 * Reads all that it will need, so that the descriptors can be closed. `shared` is of the dwz file
 * that the DWARF refers to, or -1. NULL if the DWARF is damaged, too large or lacks that file.
 */
struct dwarf_info *dwarf_info_load(int fd, int shared);
void dwarf_info_destroy(struct dwarf_info *info);
size_t dwarf_info_bytes(const struct dwarf_info *info);

void dwarf_info_look_up(struct dwarf_info *info, uint64_t address,
			struct source_position *position);
