/*
 * The functions that walkers have described, by their ids. An id never changes its meaning, so one
 * table serves all processes, and nothing in it goes stale. All zeros is an empty one.
 */
#pragma once

#include "base/u64map.h"
#include "runtime/interpreter/interpreter.h"

struct function_table {
	struct u64map recent, older;
	size_t recent_bytes;
};

/* A description that is damaged is left out. */
void function_table_add(struct function_table *table, const struct interpreter *interpreter,
			const struct description *description, size_t size);

struct described_function {
	struct script_function *function; /* the table frees it */
	uint32_t first_line;
	bool lacks_scope, has_lines;
	line_vec lines;
};

/* NULL if it has not been described. It lasts until the table is next trimmed. */
struct described_function *function_table_find(const struct function_table *table, uint64_t id);

/* The line at a frame's position, or 0. */
uint32_t described_line(const struct described_function *described, uint32_t position);

/*
 * Bounds the table's memory. If it returns true, all functions must be described again. Those that
 * it has stay until the next time, for the samples that are on their way.
 */
bool function_table_trim(struct function_table *table);

void function_table_deinit(struct function_table *table);
