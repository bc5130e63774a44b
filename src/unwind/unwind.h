/* From a sample's registers, stack copy and kernel chain to frames. A frame is never invented. */
#pragma once

#include "api/stack_end.h"
#include "machine/resolve.h"

enum {
	MAX_STACK_DEPTH = 4096,
	DEFAULT_STACK_DEPTH = 1024,
};

struct stack {
	/* The leaf first; a caller's offset is inside its call. */
	struct code frames[MAX_STACK_DEPTH];
	uint64_t addresses[MAX_STACK_DEPTH]; /* that the frames were resolved from */
	size_t count, kernel_frames;
	enum stack_end end;
	size_t bytes_used; /* of the copy */
};

struct unwind_settings {
	size_t max_depth;
	bool general_only; /* libunwind for every frame that it can do, to check the fast path */
};

struct unwinder;

struct unwinder *unwinder_create(struct machine *machine, struct unwind_settings settings);
void unwinder_destroy(struct unwinder *unwinder);

/* The stack has at least the sampled instruction, and is valid until the next call. */
const struct stack *unwind_sample(struct unwinder *unwinder, const struct thread *thread,
				  const struct record *sample);
