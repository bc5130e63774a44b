/* A value that is not known yet, in terms of the registers and the stack as they are in a frame. */
#pragma once

#include "runtime/vm/reader.h"

enum {
	MOST_LOADS = 3
};

/*
 * The register `base` plus the first offset; and then, for each load, what is at that address plus
 * the next offset. All zeros is a value that cannot be told.
 */
struct term {
	bool is_known;
	uint8_t base, loads;
	int32_t offsets[MOST_LOADS + 1];
};

static inline struct term term_of_register(uint8_t number)
{
	return (struct term){ true, number };
}

struct term term_plus(struct term term, int64_t offset);
struct term term_load(struct term address);
bool terms_equal(const struct term *a, const struct term *b);

/* Returns CALLER_IN_REGISTERS, or else why the frame does not give the value. */
enum vm_caller term_evaluate(const struct term *term, const struct vm_frame *frame,
			     uint64_t *value);
