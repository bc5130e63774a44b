/*
 * The latest samples or waits one by one, each with its time. A cell has no time, so this log is
 * what tells a stall from a steady load, and what a window finer than a slice is made from.
 *
 * It is a list of chunks, to which entries are appended roughly in order. To fit its memory it
 * first drops what is older than a minute, and then thins chunks at random.
 */
#pragma once

#include "base/hash.h"
#include "profile/interval_chunk.h"

/* Rounds up or down so that the expected result is `count`. Any time will do as the seed. */
static inline uint64_t round_count(double count, uint64_t seed)
{
	return (uint64_t)(count + (double)(hash_mix(0, seed) >> 48) / (1 << 16));
}

/* All zeros is an empty one. */
struct interval_log {
	VEC(struct interval_chunk) chunks;
	uint64_t since; /* it lacks some of the intervals that ended before this */
	/* A repeat counts as a whole interval, so that a limit also bounds the work of a query. */
	size_t bytes;
};

void interval_log_deinit(struct interval_log *log);

/* The slow path of interval_log_add(). */
void interval_log_add_chunk(struct interval_log *log);

/* The measure must be the same for all of a log. */
static inline void interval_log_add(struct interval_log *log, enum measure measure,
				    const struct interval *interval)
{
	if (!log->chunks.count || !interval_chunk_has_room(&vec_last(&log->chunks)))
		interval_log_add_chunk(log);
	interval_chunk_append(&vec_last(&log->chunks), measure, interval);
	log->bytes += sizeof *interval;
}

/* Finds the wait that ends at that time, if it is still there. */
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

/* As interval_chunk_foreach(), for each interval of the log that overlaps the span. */
#define interval_foreach(item, log, within)                  \
	vec_foreach(chunk_, &(log)->chunks)                  \
		if (span_overlap(chunk_->span, within))      \
			interval_chunk_foreach(item, chunk_) \
				if (span_overlap(interval_span(item), within))
