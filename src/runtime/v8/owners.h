/*
 * Finds the shared info that owns some bytecode. Nothing in the bytecode points back at it, so the
 * reader tries whatever the frame offers, and accepts a shared info that points at that bytecode.
 *
 * The frame's closure is the first candidate, though a young one has usually moved by the time it
 * is read, and only what it left behind may be there. Then comes the feedback vector, which is old,
 * but is not in every frame. If the sample has no copy of the frame, the candidate comes from an
 * index of all the heap's functions, which takes a while to make.
 */
#pragma once

#include "runtime/v8/functions.h"

/* Any of these may be stale, garbage or 0. */
struct v8_clues {
	uint64_t closure;
	uint64_t feedback[2];
	uint64_t shared; /* what was found the last time */
};

/* The words of a linked frame, as far as they are in the copy of the stack. */
struct v8_clues v8_clues_in(const struct v8_layout *layout, const struct vm_frame *frame);

/* `code` is bytecode or baseline code. It returns a shared info that is alive, or 0. */
uint64_t v8_find_owner(struct v8_heaps *heaps, struct v8_heap *heap, uint64_t code,
		       const struct v8_clues *clues);
