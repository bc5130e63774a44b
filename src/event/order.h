/* Merges the records of many rings into one stream, by time. */
#pragma once

#include "base/arena.h"
#include "event/record.h"

/* Records in the order of their ring, with copies of all that they point to. */
struct run {
	VEC(struct record) records;
	struct arena payloads;
	size_t next;
	uint64_t sequence; /* breaks ties, so that a ring's own order holds */
};

void run_append(struct run *run, const struct record *record);
size_t run_bytes(const struct run *run);
void run_destroy(struct run *run);

struct queued_run {
	uint64_t time; /* of its next record */
	struct run *run;
};

/* All zeros is an empty one. */
struct order {
	VEC(struct queued_run) heap;
	uint64_t runs_added;
	size_t bytes; /* of the runs that it holds */
};

/* Takes the run, which must not be empty. */
void order_add(struct order *order, struct run *run);

/*
 * Hands over up to `limit` records that are no later than `until`, and says whether that was all
 * of them. The sink may add runs, and look at what is pending.
 */
bool order_release(struct order *order, uint64_t until, size_t limit, struct record_sink sink);

/* Shows the sink every record that is still held, in no particular order. */
void order_peek(const struct order *order, struct record_sink sink);
void order_deinit(struct order *order);
