/*
 * The registers of one frame, and the copy of the stack, which is the only memory to unwind from.
 */
#pragma once

#include "arch/arch.h"
#include "base/cursor.h"

struct registers {
	uint64_t values[MAX_REGISTERS];
	uint64_t known; /* a bit for each */
};

static inline bool register_is_known(const struct registers *registers, unsigned number)
{
	return registers->known >> number & 1;
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

struct stack_copy {
	const uint8_t *bytes;
	uint64_t start;
	size_t size;
};

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, size_t word_size,
			      uint64_t *value)
{
	struct cursor in =
		cursor_from(cursor_over(stack->bytes, stack->size), address - stack->start);

	*value = cursor_word(&in, word_size);
	return !in.failed;
}

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_BEYOND_COPY,
	STEP_BEYOND_CHAIN,
	STEP_NEEDS_REGISTER, /* one whose value was not tracked */
	STEP_FAILED,
};
