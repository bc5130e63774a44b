/* Pointers in a position-independent file, whose values may be only in its relocations. */
#pragma once

#include "elf/elf_file.h"

/*
 * A copy of the `size` bytes at an ELF address, as they would be if the file were loaded there.
 * Free it. NULL if the file does not have them all.
 */
void *elf_copy_relocated(const struct elf_file *file, uint64_t address, uint64_t size);
