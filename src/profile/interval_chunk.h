/*
 * An interval is one sample or one wait, with its time. A chunk packs many of them into 32-bit
 * words. Without stacks, most samples differ from the one before only in their leaf, time and
 * weight. Such a sample is stored as a repeat, which has just those three.
 */
#pragma once

#include "api/types.h"
#include "base/clock.h"
#include "base/number.h"
#include "profile/cells.h"

#include <assert.h>

struct interval {
	struct cell_key key;
	uint64_t end;
	float length; /* of a wait; or the time that a sample stands for */
	float weight; /* as in a cell */
};

static inline struct span interval_span(const struct interval *interval)
{
	return (struct span){ subtract_or_zero(interval->end, (uint64_t)interval->length),
			      interval->end };
}

/* A whole interval begins with the id of its context, which never has this bit. */
#define REPEAT_MARK (UINT32_C(1) << 31)

struct interval_repeat {
	uint32_t marked_leaf;
	uint32_t delay; /* from the end of the interval before */
	float weight;
};

enum {
	CHUNK_WORDS = 8192,
	INTERVAL_WORDS = sizeof(struct interval) / sizeof(uint32_t),
	INTERVAL_REPEAT_WORDS = sizeof(struct interval_repeat) / sizeof(uint32_t),
};

/* Its words do not move or change while more are added, so a copy of it can be read meanwhile. */
struct interval_chunk {
	uint32_t *words;
	size_t used, capacity; /* in words */
	size_t count;          /* of intervals */
	struct interval last;
	struct span span; /* that covers all of them */
	uint64_t grain;   /* once it is thinned, no entry stands for less time than this; else 0 */
};

/* Free its words. */
static inline struct interval_chunk interval_chunk_create(size_t capacity)
{
	return (struct interval_chunk){ xmalloc(capacity * sizeof(uint32_t)), .capacity = capacity,
					.span = { FOREVER, 0 } };
}

static inline bool interval_chunk_has_room(const struct interval_chunk *chunk)
{
	return chunk->used + INTERVAL_WORDS <= chunk->capacity;
}

static inline bool interval_repeats(const struct interval *interval, const struct interval *last)
{
	const char *key = (const char *)&interval->key, *other = (const char *)&last->key;
	size_t leaf = offsetof(struct cell_key, leaf), rest = leaf + sizeof last->key.leaf;

	return memcmp(key, other, leaf) == 0 &&
	       memcmp(key + rest, other + rest, sizeof last->key - rest) == 0 &&
	       interval->length == last->length && interval->end - last->end <= UINT32_MAX;
}

/* There must be room. Waits are always stored whole, as their keys may be changed in place. */
static inline void interval_chunk_append(struct interval_chunk *chunk, enum measure measure,
					 const struct interval *interval)
{
	struct span span = interval_span(interval);

	assert(!((interval->key.context | interval->key.leaf) & REPEAT_MARK));
	if (measure == MEASURE_SAMPLES && chunk->count &&
	    interval_repeats(interval, &chunk->last)) {
		struct interval_repeat repeat = { interval->key.leaf | REPEAT_MARK,
						  (uint32_t)(interval->end - chunk->last.end),
						  interval->weight };

		memcpy(chunk->words + chunk->used, &repeat, sizeof repeat);
		chunk->used += INTERVAL_REPEAT_WORDS;
	} else {
		memcpy(chunk->words + chunk->used, interval, sizeof *interval);
		chunk->used += INTERVAL_WORDS;
	}
	chunk->count++;
	chunk->last = *interval;
	chunk->span =
		(struct span){ MIN(chunk->span.from, span.from), MAX(chunk->span.to, span.to) };
}

struct interval_cursor {
	const uint32_t *next, *end;
	struct interval current;
};

static inline bool interval_cursor_advance(struct interval_cursor *cursor)
{
	struct interval_repeat repeat;

	if (cursor->next == cursor->end)
		return false;
	if (!(*cursor->next & REPEAT_MARK)) {
		memcpy(&cursor->current, cursor->next, sizeof cursor->current);
		cursor->next += INTERVAL_WORDS;
		return true;
	}
	memcpy(&repeat, cursor->next, sizeof repeat);
	cursor->current.key.leaf = repeat.marked_leaf & ~REPEAT_MARK;
	cursor->current.end += repeat.delay;
	cursor->current.weight = repeat.weight;
	cursor->next += INTERVAL_REPEAT_WORDS;
	return true;
}

/* Declares `item` as a pointer to a passing copy of each interval. A break does not end it. */
#define interval_chunk_foreach(item, chunk)                                                       \
	for (struct interval_cursor cursor_ = { (chunk)->words, (chunk)->words + (chunk)->used }; \
	     interval_cursor_advance(&cursor_);)                                                  \
		for (const struct interval *item = &cursor_.current; item; (item) = NULL)
