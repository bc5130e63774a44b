/*
 * Where a piece of V8's code has its return address at each instruction.
 *
 * V8 links its frames by the frame pointer, but much of its code runs without a frame, builds one
 * only on slow paths, or holds the return address in a register while it pushes arguments. There
 * are no unwind tables. So the instructions are followed from the entry along every branch, keeping
 * track of the frame and of the return address.
 */
#pragma once

#include "runtime/vm/reader.h"

enum v8_exit_kind {
	V8_EXIT_LINKED,
	/* With these three, the frame pointer is the caller's. */
	V8_EXIT_ON_STACK,
	V8_EXIT_IN_REGISTER,
	V8_EXIT_LOST,
	V8_EXIT_UNKNOWN,
};

/* It holds from its offset up to the next one's. */
struct v8_exit {
	uint32_t offset;
	uint16_t place; /* the distance from the stack pointer, or the register's number */
	uint8_t kind;
};

/* Sorted. Code before the first is linked. */
typedef VEC(struct v8_exit) v8_exit_vec;

/* It replaces those from its offset on. */
void v8_exits_add(v8_exit_vec *exits, struct v8_exit exit);

/* For a whole function, which starts with that many bytes above its return address. */
void v8_exits_trace_function(v8_exit_vec *exits, struct cursor code, uint16_t pushed);

/* For the code at that offset, which starts just after a frame has been taken down. */
void v8_exits_trace_epilogue(v8_exit_vec *exits, struct cursor code, uint32_t offset);

/* The size of the code up to the end of its first call, or 0. */
size_t v8_size_to_first_call(struct cursor code);

struct v8_exit v8_exit_at(const v8_exit_vec *exits, uint64_t offset);

/* Sets the step's way to the caller. */
void v8_exit_take(struct v8_exit exit, const struct vm_frame *frame, struct vm_step *step);
