/* What the unwinder makes of a sample, and the settings for that. */
#pragma once

#include "api/stack_end.h"
#include "dso/dso.h"

enum {
	MAX_STACK_DEPTH = 4096,
	DEFAULT_STACK_DEPTH = 1024,
};

/* The address of a frame that shares another's place on the stack, as an inlined one does. */
#define NO_ADDRESS UINT64_MAX

struct stack {
	/* The leaf first; a caller's offset is inside its call. */
	struct code frames[MAX_STACK_DEPTH];
	uint64_t addresses[MAX_STACK_DEPTH]; /* that the frames were resolved from */
	uint64_t pointers[MAX_STACK_DEPTH];  /* of the stack, in the native frames; 0 if unknown */
	size_t count, kernel_frames;
	enum stack_end end;
	size_t bytes_used; /* of the copy */
	bool outgrew_copy; /* even if the kernel's chain then finished it */
};

struct unwind_settings {
	size_t max_depth;
	bool by_frame_pointer; /* the copy is meant only for the first frames */
	bool general_only; /* libunwind for every frame that it can do, to check the fast path */
};
