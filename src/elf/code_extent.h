/* Finds where a function without a size ends, by following its instructions. */
#pragma once

#include "elf/elf_file.h"

/* Whether heattop can decode the file's instructions. */
bool code_extent_is_readable(const struct elf_file *file);

/*
 * How many bytes from `start` on, up to `limit` of them, are surely one function: each instruction
 * can be reached from the start without a call, and only padding lies between them.
 */
uint64_t code_extent(const struct elf_file *file, uint64_t start, uint64_t limit);
