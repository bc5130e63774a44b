/*
 * A batch stores consecutive records of one ring, in the kernel's binary form, until order.h has
 * merged them with those of the other rings.
 *
 * A thread that stays on a CPU has many samples in a row. If they have no stacks, the first is
 * stored whole and the others as its repeats, so that what they share is worked out only once.
 */
#pragma once

#include "base/buffer.h"
#include "record/decode.h"

/* The capacity of a large batch. Batches of equal size reuse each other's memory. */
enum {
	FULL_BATCH = 128 * KIB
};

struct record_batch {
	struct record_layout layout;
	bool side_band;      /* it holds map and task records rather than samples */
	bool loose;          /* none of its records affects how another is read */
	bool kernel_code;    /* its side-band records are of the code that the kernel generates */
	bool of_waits;       /* without any of its records, waits are unknown */
	VEC(uint64_t) words; /* each record as a batch_entry, padded to whole words */
	size_t last;         /* the word at which the last entry starts */
	struct repeat_layout {
		uint16_t size; /* of a sample that can repeat; 0 if none can */
		bool has_period, has_cgroup;
	} repeats;
	size_t next;       /* the word at which the next entry to release starts */
	uint32_t released; /* how many samples of that entry have been released already */
	/* Those that are being released of an entry with repeats. Its own sample is number 0. */
	struct {
		uint32_t from, to;
	} part;
	uint64_t sequence; /* breaks ties, so that a ring's own order holds */
};

struct batch_entry {
	uint64_t time;
	uint64_t repeat_count;           /* they follow the record */
	struct perf_event_header header; /* and the rest of the record */
};

static inline const struct batch_entry *batch_entry_at(const struct record_batch *batch,
						       size_t word)
{
	return (const struct batch_entry *)(batch->words.items + word);
}

static inline size_t batch_entry_words(size_t record_size)
{
	return (offsetof(struct batch_entry, header) + record_size + sizeof(uint64_t) - 1) /
	       sizeof(uint64_t);
}

static inline const struct repeat *batch_entry_repeats(const struct batch_entry *entry)
{
	return (const void *)((const uint64_t *)entry + batch_entry_words(entry->header.size));
}

/* The room that records of that many bytes need at most, as each has four words or more. */
static inline size_t batch_room_for(size_t bytes)
{
	return bytes / 2 * 3 + sizeof(uint64_t);
}

static inline size_t batch_bytes(const struct record_batch *batch)
{
	return sizeof *batch + batch->words.capacity * sizeof(uint64_t);
}

/* Returns an empty batch with the layout and flags of `like`, and room for about `room` bytes. */
struct record_batch *batch_create(const struct record_batch *like, size_t room);
void batch_destroy(struct record_batch *batch);

/* Whether a record of that size fits without moving the others. */
static inline bool batch_has_room(const struct record_batch *batch, size_t record_size)
{
	return batch->words.count + batch_entry_words(record_size) <= batch->words.capacity;
}

/* Call it after the last append. It shrinks the batch if less than half is used. */
void batch_finish(struct record_batch *batch);

void batch_append(struct record_batch *batch, uint64_t time, const struct perf_event_header *bytes);

/*
 * Appends a sample as a repeat of the last entry, and returns its time. Returns 0 if it is not such
 * a sample, or the batch has no room.
 */
uint64_t batch_append_repeat(struct record_batch *batch, const struct perf_event_header *bytes);

/* As batch_append(), for bytes that were decoded to `record`. It drops the unused part of a stack
 * copy. */
void batch_append_trimmed(struct record_batch *batch, const struct record *record,
			  const struct perf_event_header *bytes);

/* For samples whose chains have all their frames, and that need no registers or stack bytes. */
extern const struct record_batch unwound_batch_kind;

/* The batch's layout must be one that encode.h writes. `scratch` can serve many calls. */
void batch_append_encoded(struct record_batch *batch, const struct record *record,
			  struct buffer *scratch);

/* Returns a batch with only that record, encoded without registers or stack bytes. */
struct record_batch *batch_of_record(const struct record *record);

#define LOSS_STEP (50 * MILLISECOND)

/*
 * Returns a batch of records that spread a loss evenly over the time in which it happened, so that
 * each interval of a run gets its part. The count must not be 0.
 */
struct record_batch *batch_of_loss(uint64_t count, struct span span, bool side_band);

/* Returns a batch with a record that waits are unknown for that time. */
struct record_batch *batch_of_lost_waits(struct span span);

/* As record_decode(), with the batch's layout. A sample gets the repeats that are being released.
 */
bool batch_decode(const struct record_batch *batch, const struct perf_event_header *bytes,
		  struct record *record);
