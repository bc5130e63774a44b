/* Ranges of addresses, and sorted arrays of items that each begin with a uint64_t start address. */
#pragma once

#include "base/number.h"
#include "base/vec.h"

enum {
	LINEAR_SEARCH = 8 /* items */
};

struct address_range {
	uint64_t start, end;
};

static inline int compare_starts(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline size_t count_starts_up_to(const void *items, size_t count, size_t size,
					uint64_t address)
{
	const char *first = items;
	size_t low = 0;

	/* Without a branch, which the CPU could not predict. */
	for (size_t half; count > LINEAR_SEARCH; count -= half) {
		half = count / 2;
		low += *(const uint64_t *)(first + (low + half) * size) <= address ? half : 0;
	}
	size_t found = low;

	/* These loads do not depend on each other, so their cache misses overlap. */
	for (size_t at = low; at < low + count; at++)
		found += *(const uint64_t *)(first + at * size) <= address;
	return found;
}

/* How many items start at or before `address`. */
#define ranges_up_to(vec, address) \
	count_starts_up_to((vec)->items, (vec)->count, vec_item_size(vec), address)

void sort_by_start(void *items, size_t count, size_t size);

/* Items with the same start keep their order. For long arrays it is far quicker than qsort(). */
#define ranges_sort(vec) sort_by_start((vec)->items, (vec)->count, vec_item_size(vec))
