/*
 * Rules that say where a piece of V8's code has its return address at each instruction.
 *
 * V8 links its frames by the frame pointer, but much of its code runs without a frame, builds one
 * only on slow paths, or holds the return address in a register while it pushes arguments. There
 * are no unwind tables. So the instructions are followed from the entry along every branch, keeping
 * track of the frame and of the return address.
 */
#pragma once

#include "runtime/vm/reader.h"

enum v8_rule_kind {
	V8_RULE_LINKED,
	/* With these three, the frame pointer is the caller's. */
	V8_RULE_ON_STACK,
	V8_RULE_IN_REGISTER,
	V8_RULE_LOST,
	V8_RULE_UNKNOWN,
};

/* It holds from its offset up to the next one's. */
struct v8_rule {
	uint32_t offset;
	uint16_t place; /* the distance from the stack pointer, or the register's number */
	uint8_t kind;
};

/* Sorted. Code before the first is linked. */
typedef VEC(struct v8_rule) v8_rule_vec;

/* It replaces those from its offset on. */
void v8_rules_add(v8_rule_vec *rules, struct v8_rule rule);

/* For a whole function, which starts with that many bytes above its return address. */
void v8_rules_trace_function(v8_rule_vec *rules, struct cursor code, uint16_t pushed);

/* For the code at that offset, which starts just after a frame has been taken down. */
void v8_rules_trace_epilogue(v8_rule_vec *rules, struct cursor code, uint32_t offset);

/* The size of the code up to the end of its first call, or 0. */
size_t v8_size_to_first_call(struct cursor code);

struct v8_rule v8_rule_at(const v8_rule_vec *rules, uint64_t offset);

/* Sets the step's way to the caller. */
void v8_rule_apply(struct v8_rule rule, const struct vm_frame *frame, struct vm_step *step);
