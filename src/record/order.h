/*
 * Merges the batches of many rings into one stream of records, by time. Batches wait in a heap,
 * ordered by their next record. Loose batches hold only samples, whose order among themselves
 * seldom matters, so they have a heap of their own. All other batches are strict.
 */
#pragma once

#include "record/batch.h"

struct queued_batch {
	uint64_t time; /* of its next record */
	struct record_batch *batch;
};

typedef VEC(struct queued_batch) batch_heap;

/* All zeros is an empty one. */
struct order {
	batch_heap strict, loose;
	/*
	 * Before this time, loose records may overtake each other, but never a strict one. The
	 * samples of one CPU then come together, and find what they need in the caches. From this
	 * time on, each repeat comes as a sample of its own.
	 */
	uint64_t loose_until;
	uint64_t batches_added;
	size_t bytes; /* of the batches that it holds */
};

struct batch_sink {
	void (*take)(void *context, const struct record_batch *batch,
		     const struct perf_event_header *bytes);
	void *context;
};

/* Takes ownership of the batch, which must not be empty. */
void order_add(struct order *order, struct record_batch *batch);

/*
 * Hands the sink about `limit` records that are no later than `until`, and returns whether that was
 * all of them. The sink may call order_add() and order_peek().
 */
bool order_release(struct order *order, uint64_t until, size_t limit, struct batch_sink sink);

/* Shows the sink every record that the strict batches still hold, in no particular order. */
void order_peek(const struct order *order, struct batch_sink sink);

/* Whether it still holds any map or task records. */
bool order_holds_changes(const struct order *order);
void order_deinit(struct order *order);
