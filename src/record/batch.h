/* Records in the kernel's form and in the order of their ring, until it is their turn. */
#pragma once

#include "record/decode.h"

/* The room of a long batch. Those of one size reuse each other's memory. */
enum {
	FULL_BATCH = 128 * KIB
};

struct record_batch {
	struct record_layout layout;
	bool side_band;      /* a loss is of map and task records */
	bool loose;          /* it has no record that changes the meaning of another */
	VEC(uint64_t) words; /* batch_entries, each padded to whole words */
	size_t next;         /* in words */
	uint64_t sequence;   /* breaks ties, so that a ring's own order holds */
};

struct batch_entry {
	uint64_t time;
	struct perf_event_header header; /* and the rest of the record */
};

static inline const struct batch_entry *batch_entry_at(const struct record_batch *batch,
						       size_t word)
{
	return (const struct batch_entry *)(batch->words.items + word);
}

static inline size_t batch_entry_words(size_t record_size)
{
	return 1 + (record_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static inline size_t batch_bytes(const struct record_batch *batch)
{
	return sizeof *batch + batch->words.capacity * sizeof(uint64_t);
}

/* An empty one like `like`, with room for about that many bytes. */
struct record_batch *batch_create(const struct record_batch *like, size_t room);
void batch_destroy(struct record_batch *batch);

/* Whether a record of that size fits without moving the others. */
static inline bool batch_has_room(const struct record_batch *batch, size_t record_size)
{
	return batch->words.count + batch_entry_words(record_size) <= batch->words.capacity;
}

/* Gives back its room, if most of that was not needed. */
void batch_finish(struct record_batch *batch);

void batch_append(struct record_batch *batch, uint64_t time, const struct perf_event_header *bytes);

/* The same for one that was decoded to `record`. A stack copy keeps only its `stack_size`. */
void batch_append_trimmed(struct record_batch *batch, const struct record *record,
			  const struct perf_event_header *bytes);

/* A batch of just that record, which has no registers. */
struct record_batch *batch_of_record(const struct record *record);

/* As record_decode(). */
bool batch_decode(const struct record_batch *batch, const struct perf_event_header *bytes,
		  struct record *record);
