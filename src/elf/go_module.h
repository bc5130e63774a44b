/*
 * Finds the function table of a Go program, and the addresses from which its offsets count. Those
 * are in the runtime's `moduledata`, which no symbol marks once the program is stripped. It is
 * recognised by its pointers to the parts of the table.
 */
#pragma once

#include "elf/elf_file.h"

/* The table's magic number, by the first release that has its format. */
#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

enum go_part {
	GO_NAMES,
	GO_UNITS,
	GO_FILES,
	GO_VALUES,
	GO_FUNCTIONS,
	GO_PART_COUNT
};

struct go_module {
	uint64_t address, size; /* of the table */
	uint32_t magic;
	uint8_t instruction_size, word_size;
	uint64_t function_count;
	uint64_t parts[GO_PART_COUNT]; /* offsets in the table */

	uint64_t code_start, code_end; /* of the functions */
	/* Of the offsets of code, and of the functions' data. Both are 0 before Go 1.18. */
	uint64_t code_base, data_base;
};

/* False for any other program. */
bool go_module_find(const struct elf_file *file, struct go_module *module);
