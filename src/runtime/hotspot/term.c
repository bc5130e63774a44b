#include "runtime/hotspot/term.h"

enum {
	LARGEST_OFFSET = 1 << 24,
	DEEPEST_STACK = MIB, /* an address that is further beyond the copy is not on the stack */
};

struct term term_plus(struct term term, int64_t offset)
{
	int64_t sum = term.offsets[term.loads] + offset;

	if (!term.is_known || sum > LARGEST_OFFSET || sum < -LARGEST_OFFSET)
		return (struct term){ 0 };
	term.offsets[term.loads] = (int32_t)sum;
	return term;
}

struct term term_load(struct term address)
{
	if (!address.is_known || address.loads == MOST_LOADS)
		return (struct term){ 0 };
	address.loads++;
	return address;
}

bool terms_equal(const struct term *a, const struct term *b)
{
	return a->is_known && b->is_known && a->base == b->base && a->loads == b->loads &&
	       memcmp(a->offsets, b->offsets, sizeof a->offsets) == 0;
}

enum vm_caller term_evaluate(const struct term *term, const struct vm_frame *frame, uint64_t *value)
{
	if (!term->is_known || !register_is_known(&frame->registers, term->base))
		return CALLER_UNKNOWN;
	*value = frame->registers.values[term->base] + (uint64_t)term->offsets[0];
	for (size_t i = 1; i <= term->loads; i++) {
		uint64_t address = *value;

		if (!stack_read(&frame->copy, address, sizeof *value, value))
			return address - frame->copy.start < DEEPEST_STACK ? CALLER_BEYOND_COPY
									   : CALLER_UNKNOWN;
		*value += (uint64_t)term->offsets[i];
	}
	return CALLER_IN_REGISTERS;
}
