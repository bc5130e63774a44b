/* Small arithmetic helpers. */
#pragma once

#include <stdint.h>
#include <sys/param.h> /* MIN, MAX, roundup */

#define CLAMP(value, low, high) MAX(low, MIN(value, high))

/* For comparison functions: negative, zero or positive, without overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

static inline uint64_t round_up_to_power_of_two(uint64_t value)
{
	return value <= 1 ? 1 : UINT64_C(1) << (64 - __builtin_clzll(value - 1));
}

/* The number of the highest bit that is set, or 0. */
static inline unsigned highest_bit(uint64_t value)
{
	return 63 - (unsigned)__builtin_clzll(value | 1);
}

static inline uint64_t subtract_or_zero(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}
