/* For --call-graph auto: how much of the stack a sample should copy. */
#pragma once

#include "unwind/unwind.h"

/* All zeros is a new one. */
struct stack_sizer {
	uint64_t since;
	uint64_t stacks, cut;
	size_t most_used;
};

void stack_sizer_note(struct stack_sizer *sizer, const struct stack *stack);

/* The size to ask for, given the present one. It grows at once and shrinks slowly. */
uint32_t stack_sizer_advise(struct stack_sizer *sizer, uint32_t size, uint64_t time);
