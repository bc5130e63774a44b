/* A file's call frame information, held in memory for the compact rules and for libunwind. */
#pragma once

#include "elf/frame_section.h"

#include <elfutils/libdw.h>

struct cfi;

/* Reads what the file has; the descriptor is not needed afterwards. NULL if it is no ELF file. */
struct cfi *cfi_load(int fd);
void cfi_destroy(struct cfi *cfi);
size_t cfi_bytes(const struct cfi *cfi);

/* Copies a debug file's .debug_frame, unless there is one already. */
void cfi_add_debug_frame(struct cfi *cfi, const struct frame_section *section);

/* libdw's row for an ELF address, or NULL. Free it. */
Dwarf_Frame *cfi_row(struct cfi *cfi, uint64_t address);

/* The entry for an ELF address, and its section in the form of .eh_frame, for libunwind. */
const struct frame_entry *cfi_entry(struct cfi *cfi, uint64_t address,
				    struct frame_section *section);
