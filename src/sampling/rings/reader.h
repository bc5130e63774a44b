/*
 * The thread that empties the rings before they overflow, however busy the engine is. It copies
 * their records into batches, and drops some if too many bytes wait. While the maps are sure to be
 * right, it unwinds samples in the ring, and keeps their frames rather than their stacks.
 *
 * In this folder, ring.h reads one of the kernel's ring buffers, and ring_set.h maps one for each
 * CPU.
 */
#pragma once

#include "record/order.h"
#include "sampling/rings/ring_set.h"

struct reader;

/* These run on the reader's thread, and must not wait for anything. */
struct early_unwinder {
	/* If it returns true, there are calls of `unwind` and then one of `end`. */
	bool (*begin)(void *context);
	/* Returns whether it has replaced the sample's stack with a chain of all its frames. */
	bool (*unwind)(void *context, struct record *sample);
	void (*end)(void *context);
	void *context;
};

/* NULL, with errno set, for lack of descriptors or threads. */
struct reader *reader_create(void);
void reader_destroy(struct reader *reader);

/* The set stays the caller's, and must be removed before it is destroyed. */
void reader_add(struct reader *reader, struct ring_set *set);
void reader_remove(struct reader *reader, struct ring_set *set);

/* Readable once a lot has piled up, or a watch has found changes. Collect then. */
int reader_fd(const struct reader *reader);

/*
 * Says that all the map and task records that were collected have been applied. So the unwinder is
 * right for the samples before the next such record, until the next collection.
 */
void reader_unwind_early(struct reader *reader, struct early_unwinder unwinder);

/* Does that for what the rings hold now. The caller has the lock that `begin` would take. */
void reader_unwind_pending(struct reader *reader);

/* Whether any map or task records wait to be collected. */
bool reader_has_changes(struct reader *reader);

/* All zeros is none. */
struct change_watch {
	uint64_t every; /* the longest time between two looks */
	uint64_t until; /* when the consumer will collect anyway */
};

/*
 * Has the reader look for map and task records while the consumer sleeps. That costs nothing as
 * long as samples wake the reader often enough.
 */
void reader_watch_changes(struct reader *reader, struct change_watch watch);

/* The time of the latest of those that it has read. */
uint64_t reader_latest_change(struct reader *reader);

/*
 * When the set's rings were full, since the last call. The kernel's own records of losses come too
 * late to be put in order, so they are taken out of the stream and counted here.
 */
struct overflow reader_take_overflow(struct reader *reader, struct ring_set *set);

/* Empties the rings into `order`. Returns a time up to which `order` then has every record. */
uint64_t reader_collect(struct reader *reader, struct order *order);
