/* The numbers and texts that a store's blobs are made of. They are the same on any CPU. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

static inline void put_number(struct buffer *out, uint64_t value)
{
	buffer_add_uleb128(out, value);
}

/* It is short if the two are near, whichever is larger. */
static inline void put_difference(struct buffer *out, uint64_t value, uint64_t base)
{
	uint64_t difference = value - base;

	put_number(out, difference << 1 ^ -(difference >> 63));
}

/* cursor_string() reads it. */
static inline void put_text(struct buffer *out, const char *text)
{
	buffer_append(out, text, strlen(text) + 1);
}

static inline uint64_t take_number(struct cursor *in)
{
	return cursor_uleb128(in);
}

static inline uint64_t take_difference(struct cursor *in, uint64_t base)
{
	uint64_t code = take_number(in);

	return base + (code >> 1 ^ -(code & 1));
}

/* Fails the cursor unless the condition holds. */
static inline void require(struct cursor *in, bool condition)
{
	if (!condition)
		*in = (struct cursor){ .failed = true };
}

/* A number that is not below the limit fails the cursor, and gives 0. */
static inline uint64_t take_below(struct cursor *in, uint64_t limit)
{
	uint64_t value = take_number(in);

	require(in, value < limit);
	return value < limit ? value : 0;
}

/* The number of items that follow. Each takes a byte at least, which bounds it. */
static inline size_t take_count(struct cursor *in)
{
	return take_below(in, in->left);
}
