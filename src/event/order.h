/* Merges the records of many rings into one stream, by time. */
#pragma once

#include "event/run.h"

struct queued_run {
	uint64_t time; /* of its next record */
	struct run *run;
};

typedef VEC(struct queued_run) run_heap;

/* All zeros is an empty one. */
struct order {
	run_heap strict, loose;
	/*
	 * Before this time, the records of loose runs may overtake each other, though no others.
	 * One CPU's samples then come together, and find what they need in the caches.
	 */
	uint64_t loose_until;
	uint64_t runs_added;
	size_t bytes; /* of the runs that it holds */
};

struct run_sink {
	void (*take)(void *context, const struct run *run, const struct perf_event_header *bytes);
	void *context;
};

/* Takes the run, which must not be empty. */
void order_add(struct order *order, struct run *run);

/*
 * Hands over up to `limit` records that are no later than `until`, and says whether that was all
 * of them. The sink may add runs, and peek.
 */
bool order_release(struct order *order, uint64_t until, size_t limit, struct run_sink sink);

/* Shows the sink every record that the strict runs still hold, in no particular order. */
void order_peek(const struct order *order, struct run_sink sink);
void order_deinit(struct order *order);
