/*
 * Follows the paths of control from one instruction, without entering calls, and keeps track of
 * the registers and the stack in terms of what they were at that instruction.
 *
 * A call may never return, and what follows it is then no part of the path. So paths are taken in
 * rounds, by how many calls they have passed, and an earlier round is the more certain.
 */
#pragma once

#include "base/u64map.h"
#include "unwind/instructions.h"

struct value {
	enum {
		VALUE_UNKNOWN,
		VALUE_SUM,    /* what the register `base` was at the start, plus `offset` */
		VALUE_LOADED, /* what was then in memory at that sum */
	} kind : 8;
	uint8_t base;
	int32_t offset;
};

static inline struct value value_sum(uint8_t base, int32_t offset)
{
	return (struct value){ VALUE_SUM, base, offset };
}

static inline bool value_equal(struct value a, struct value b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static inline bool value_is_from(struct value value, uint8_t base)
{
	return value.kind == VALUE_SUM && value.base == base;
}

enum {
	MAX_SAVED = 10
};

struct path {
	uint64_t at;
	struct value registers[MAX_REGISTERS];
	/* Where it has stored the stack pointer, the frame pointer or the link register. */
	struct saved {
		struct value address, value;
	} saved[MAX_SAVED];
	uint32_t calls;
	struct value sp_at_call; /* the highest */
};

/* Where the path has stored that value; unknown if nowhere. */
struct value path_find_saved(const struct path *path, struct value value);

/* Applies an instruction to the registers and the stack. */
void path_apply(struct path *path, const struct effect *effect);

typedef VEC(struct path) path_vec;

/* What is known at an instruction that has been reached, and the round that first did. */
struct visit {
	struct value sp, fp;
	uint32_t calls;
};

struct paths {
	struct instructions *code;
	struct extent bounds; /* if not empty, no path runs past its end */
	path_vec round, next_round;
	struct u64map seen; /* for each offset, one more than its index in `visits` */
	VEC(struct visit) visits;
	struct path path;
	struct effect effect; /* of the instruction at path.at, and not applied yet */
	size_t steps;
	bool is_on_path;
};

/* With `after_call`, the start counts as following a call. */
void paths_init(struct paths *paths, struct instructions *code, uint64_t start, bool after_call);
void paths_deinit(struct paths *paths);

/*
 * Moves `path` and `effect` to the next instruction, and returns false after the last or after too
 * many. An instruction comes again if paths meet there that disagree on the stack pointer or the
 * frame pointer, which is then unknown.
 */
bool paths_next(struct paths *paths);
