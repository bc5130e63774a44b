/*
 * The function table that Go programs keep even when stripped, from Go 1.16 on. It has each
 * function's name, frame sizes, source lines and inlined calls.
 */
#pragma once

#include "elf/elf_file.h"

struct go_table;

struct go_function {
	const char *name;
	uint64_t start, size;
	bool outermost;      /* nothing calls it */
	bool switches_stack; /* so its frame size says nothing about its caller */

	uint32_t sp_table, file_table, line_table, inline_table, unit;
	uint64_t inline_tree; /* its address, or 0 */
};

/* NULL for any other program. */
struct go_table *go_table_load(const struct elf_file *file);
void go_table_destroy(struct go_table *table);
size_t go_table_bytes(const struct go_table *table);

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

/* How far the stack pointer is below where it was on entry. */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, int32_t *size);

/* The source file, or NULL. */
const char *go_source_line(const struct go_table *table, const struct go_function *function,
			   uint64_t address, int32_t *line);

/* False if the inlined calls are in a form that is not known, and so are never given. */
bool go_table_has_inlined_calls(const struct go_table *table);

/*
 * The name of the innermost function that is inlined at *address, or NULL. It moves *address to an
 * instruction that has the line of that call, so repeating this leads outwards, and ends.
 */
const char *go_inlined_call(const struct go_table *table, const struct go_function *function,
			    uint64_t *address);
