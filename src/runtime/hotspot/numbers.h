/* HotSpot's compressed numbers, in which it writes scopes and line tables. */
#pragma once

#include "base/cursor.h"

enum {
	LONGEST_NUMBER = 5
};

/*
 * Each byte but the last is one of the 64 highest, and each is worth 64 times the one before. From
 * Java 20 on, no byte is zero and each counts one less.
 */
static inline uint32_t jvm_unsigned(struct cursor *in, int version)
{
	uint32_t sum = 0, excluded = version >= 20;

	for (unsigned i = 0; i < LONGEST_NUMBER; i++) {
		uint32_t byte = cursor_u8(in);

		sum += (byte - excluded) << 6 * i;
		if (byte < 256 - 64)
			break;
	}
	return sum;
}

/* The lowest bit is the sign. The result is to be added to an unsigned number. */
static inline uint32_t jvm_difference(struct cursor *in, int version)
{
	uint32_t coded = jvm_unsigned(in, version);

	return coded >> 1 ^ -(coded & 1);
}
