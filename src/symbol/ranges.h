/* Sorted arrays of items that each begin with a uint64_t start address. */
#pragma once

#include "base/number.h"
#include "base/vec.h"

static inline int compare_starts(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline size_t count_starts_up_to(const void *items, size_t count, size_t size,
					uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* How many items start at or before `address`. */
#define ranges_up_to(vec, address) \
	count_starts_up_to((vec)->items, (vec)->count, vec_item_size(vec), address)
