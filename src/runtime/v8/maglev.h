/*
 * Finds source positions in Maglev's code, which has no table of them.
 *
 * Optimised code ends with an exit for each place where it can be deoptimised. A failed check jumps
 * to an eager one. When code is given up while it waits for a callee, V8 points the return address
 * at a lazy one. The relocations have each exit's position, and the table of safepoints has the
 * call that each lazy one stands for.
 */
#pragma once

#include "runtime/v8/tables.h"

enum {
	V8_DEOPT_EXIT_SIZE = 4
};

struct v8_deopt_exits {
	uint32_t start, eager, lazy; /* an offset, and two counts */
};

static inline uint64_t v8_deopt_exit_at(const struct v8_deopt_exits *exits, uint64_t index)
{
	return exits->start + V8_DEOPT_EXIT_SIZE * index;
}

struct v8_maglev_code {
	struct v8_deopt_exits exits;
	struct cursor instructions, safepoints, relocations;
};

/* A call, or a check, whose position has only the inlining. */
struct v8_point {
	uint64_t end; /* the offset after the instruction */
	struct v8_position position;
};

typedef VEC(struct v8_point) v8_point_vec;

/* At least the size of the table of safepoints at that address, which follows the instructions. */
size_t v8_safepoints_size(struct process_memory *memory, uint64_t address);

/* They are sorted. False, with no points, unless every call is among them. */
bool v8_maglev_points(const struct v8_maglev_code *code, v8_point_vec *points);
