/* Records in the kernel's form and in the order of their ring, until it is their turn. */
#pragma once

#include "event/decode.h"

/* The room of a long run. Those of one size reuse each other's memory. */
enum {
	FULL_RUN = 128 * KIB
};

struct run {
	struct record_layout layout;
	bool side_band;      /* a loss is of map and task records */
	bool loose;          /* it has no record that changes the meaning of another */
	VEC(uint64_t) words; /* run_entries, each padded to whole words */
	size_t next;         /* in words */
	uint64_t sequence;   /* breaks ties, so that a ring's own order holds */
};

struct run_entry {
	uint64_t time;
	struct perf_event_header header; /* and the rest of the record */
};

static inline const struct run_entry *run_entry_at(const struct run *run, size_t word)
{
	return (const struct run_entry *)(run->words.items + word);
}

static inline size_t run_entry_words(size_t record_size)
{
	return 1 + (record_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static inline size_t run_bytes(const struct run *run)
{
	return sizeof *run + run->words.capacity * sizeof(uint64_t);
}

/* An empty one like `like`, with room for about that many bytes. */
struct run *run_create(const struct run *like, size_t room);
void run_destroy(struct run *run);

/* Whether a record of that size fits without moving the others. */
static inline bool run_has_room(const struct run *run, size_t record_size)
{
	return run->words.count + run_entry_words(record_size) <= run->words.capacity;
}

/* Gives back its room, if most of that was not needed. */
void run_finish(struct run *run);

void run_append(struct run *run, uint64_t time, const struct perf_event_header *bytes);

/* The same for one that was decoded to `record`. A stack copy keeps only its `stack_size`. */
void run_append_trimmed(struct run *run, const struct record *record,
			const struct perf_event_header *bytes);

/* A run of just that record, which has no registers. */
struct run *run_of_record(const struct record *record);

/* As record_decode(). */
bool run_decode(const struct run *run, const struct perf_event_header *bytes,
		struct record *record);
