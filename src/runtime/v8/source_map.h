/*
 * Which function and line each part of some code belongs to, with the functions inlined into it.
 *
 * Bytecode and TurboFan's code have a table of source positions. Baseline code goes by that of its
 * bytecode. Maglev's code has none, and is mapped from its deoptimisation points (maglev.h).
 */
#pragma once

#include "runtime/v8/code.h"

/* It holds from its offset up to the next one's. */
struct v8_span {
	uint32_t offset, line;
	int32_t inlining;
};

struct v8_inlining {
	struct v8_function *function; /* NULL if it is unknown */
	uint32_t call_line;
	int32_t caller; /* an earlier inlining, or V8_NOT_INLINED */
};

struct v8_source_map {
	struct v8_function *function;
	enum tier tier;
	VEC(struct v8_span) spans;
	VEC(struct v8_inlining) inlinings;
};

/* For code that has a function. `map` starts as all zeros. What cannot be read stays unknown. */
void v8_source_map_read(struct v8_source_map *map, const struct v8_code_source *source,
			const struct v8_code_head *head);
void v8_source_map_deinit(struct v8_source_map *map);

static inline size_t v8_source_map_bytes(const struct v8_source_map *map)
{
	return map->spans.capacity * sizeof(struct v8_span) +
	       map->inlinings.capacity * sizeof(struct v8_inlining);
}

/* Adds the functions at that offset to a step, the innermost first. */
void v8_source_map_describe(const struct v8_source_map *map, uint64_t offset, bool is_call,
			    struct vm_step *step);
