/* Reads a DSO's native instructions, for what they do to the registers and the flow of control. */
#pragma once

#include "arch/arch.h"
#include "dso/code.h"

enum {
	INSTRUCTION_WINDOW = 512
};

/* Set the first two members, and leave the rest zero. */
struct instructions {
	struct code_cache *cache;
	struct dso *dso;
	uint64_t window_start;
	bool has_window;
	uint8_t window[INSTRUCTION_WINDOW + LONGEST_INSTRUCTION];
};

/* Returns false where nothing can be read or decoded. */
bool instruction_at(struct instructions *code, uint64_t offset, struct effect *effect);

/* The offsets of a function's code. */
struct extent {
	uint64_t start, size;
};

static inline bool extent_holds(struct extent extent, uint64_t offset)
{
	return offset - extent.start < extent.size;
}

/* By the unwind table, Go's table or the symbols. It is empty if none of them knows. */
struct extent function_around(struct code code);

enum lead {
	LEADS_THERE,
	LEADS_ELSEWHERE,
	LEADS_ANYWHERE, /* as a PLT stub does */
};

/* Whether a call to `target` enters the function, at once or by one of its first jumps. */
enum lead call_leads_to(struct instructions *code, uint64_t target, struct extent function);

/*
 * Where the function at `entry` calls `callee` directly: the call's last byte, or `entry` if there
 * are several. It is 0 if none is found.
 */
uint64_t find_call(struct instructions *code, uint64_t entry, uint64_t callee);
