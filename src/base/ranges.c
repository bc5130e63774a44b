#include "base/ranges.h"

#include "base/mem.h"

#include <limits.h>

static uint64_t start_at(const char *items, size_t index, size_t size)
{
	return *(const uint64_t *)(items + index * size);
}

static void sort_by_byte(char *to, const char *from, size_t count, size_t size, unsigned shift)
{
	size_t next[UCHAR_MAX + 2] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[(uint8_t)(start_at(from, i, size) >> shift) + 1]++;
	for (size_t value = 1; value <= UCHAR_MAX; value++)
		next[value] += next[value - 1];
	for (size_t i = 0; i < count; i++)
		memcpy(to + next[(uint8_t)(start_at(from, i, size) >> shift)]++ * size,
		       from + i * size, size);
}

/* A radix sort. The addresses of one file differ in only three or four bytes. */
void sort_by_start(void *items, size_t count, size_t size)
{
	uint64_t differing = 0;
	bool is_sorted = true;

	for (size_t i = 1; i < count; i++) {
		differing |= start_at(items, i, size) ^ start_at(items, 0, size);
		is_sorted &= start_at(items, i - 1, size) <= start_at(items, i, size);
	}
	if (is_sorted)
		return;
	auto_free char *spare = xmalloc(count * size);
	char *from = items, *to = spare;

	for (unsigned shift = 0; shift < 64; shift += CHAR_BIT) {
		if (!(uint8_t)(differing >> shift))
			continue;
		sort_by_byte(to, from, count, size, shift);
		to = from;
		from = to == spare ? items : spare;
	}
	if (from != items)
		memcpy(items, from, count * size);
}
