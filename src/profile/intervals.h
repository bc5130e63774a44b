/*
 * The latest samples or waits one by one, each with its time. A cell has no time, so this log is
 * what tells a stall from a steady load, and what a window finer than a slice is made from.
 *
 * It is a list of chunks, to which entries are appended roughly in order. To fit its memory it
 * first drops what is older than a minute, and then thins chunks at random.
 */
#pragma once

#include "api/types.h"
#include "base/hash.h"
#include "base/number.h"
#include "profile/cells.h"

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

/* Rounds up or down so that the expected result is `count`. Any time will do as the seed. */
static inline uint64_t round_count(double count, uint64_t seed)
{
	return (uint64_t)(count + (double)(hash_mix(0, seed) >> 48) / (1 << 16));
}

enum {
	INTERVALS_A_CHUNK = 1024
};

/* Its entries do not move while more are added. */
struct interval_chunk {
	struct interval *items;
	size_t count;
	struct span span; /* that covers all of them */
	uint64_t grain;   /* once it is thinned, no entry stands for less time than this; else 0 */
};

/* All zeros is an empty one. */
struct interval_log {
	VEC(struct interval_chunk) chunks;
	uint64_t since; /* it lacks some of the intervals that ended before this */
	size_t bytes;
};

void interval_log_deinit(struct interval_log *log);

/* The slow path of interval_log_add(). */
void interval_log_add_chunk(struct interval_log *log, struct span span);

static inline void interval_log_add(struct interval_log *log, const struct interval *interval)
{
	struct span span = interval_span(interval);

	if (!log->chunks.count || vec_last(&log->chunks).count == INTERVALS_A_CHUNK ||
	    vec_last(&log->chunks).grain)
		interval_log_add_chunk(log, span);
	struct interval_chunk *chunk = &vec_last(&log->chunks);

	chunk->items[chunk->count++] = *interval;
	chunk->span =
		(struct span){ MIN(chunk->span.from, span.from), MAX(chunk->span.to, span.to) };
}

/* Finds the entry that ends at that time, if it is still there. */
void interval_log_change_key(struct interval_log *log, uint64_t end, const struct cell_key *from,
			     const struct cell_key *to);

/* Drops the chunks that have ended before that time. */
void interval_log_forget(struct interval_log *log, uint64_t time);

/* Makes it take at most about that much. Expected totals stay as they were. */
void interval_log_fit(struct interval_log *log, enum measure measure, size_t bytes, uint64_t now,
		      unsigned short random_state[3]);

static inline bool interval_log_covers(const struct interval_log *log, struct span span)
{
	return log->since <= span.from;
}

/* Whether it still has every single interval of that time. */
bool interval_log_is_exact(const struct interval_log *log, struct span span);

/* Declares `item` as a pointer to each interval that overlaps the span. A break does not end it. */
#define interval_foreach(item, log, within)                                                        \
	vec_foreach(chunk_, &(log)->chunks)                                                        \
		for (const struct interval *item = chunk_->items;                                  \
		     (item) < chunk_->items + chunk_->count && span_overlap(chunk_->span, within); \
		     (item)++)                                                                     \
			if (span_overlap(interval_span(item), within))
