#include "record/batch.h"

#include "base/clock.h"
#include "base/number.h"
#include "record/encode.h"

enum {
	MOST_LOSS_PARTS = 4096
};

struct record_batch *batch_create(const struct record_batch *like, size_t room)
{
	struct record_batch batch = { like->layout, like->side_band, like->loose, like->kernel_code,
				      like->of_waits };

	vec_reserve(&batch.words, room / sizeof(uint64_t));
	return xcopy(&batch, sizeof batch);
}

void batch_destroy(struct record_batch *batch)
{
	vec_free(&batch->words);
	free(batch);
}

void batch_finish(struct record_batch *batch)
{
	if (batch->words.count < batch->words.capacity / 2)
		vec_shrink(&batch->words);
}

/* Adds an entry, and returns where the record's bytes go. */
static char *extend(struct record_batch *batch, uint64_t time, size_t size)
{
	size_t start = batch->words.count;

	batch->words.count += batch_entry_words(size);
	vec_reserve(&batch->words, batch->words.count);
	batch->words.items[start] = time;
	return (char *)&batch->words.items[start + 1];
}

void batch_append(struct record_batch *batch, uint64_t time, const struct perf_event_header *bytes)
{
	memcpy(extend(batch, time, bytes->size), bytes, bytes->size);
}

/* The kernel writes a stack copy as its capacity, that many bytes, and the number used. */
void batch_append_trimmed(struct record_batch *batch, const struct record *record,
			  const struct perf_event_header *bytes)
{
	const struct sample *sample = &record->sample;

	if (record->type != RECORD_SAMPLE || !sample->stack || sample->stack_filled) {
		batch_append(batch, record->time, bytes);
		return;
	}
	size_t before = (size_t)(sample->stack - (const uint8_t *)bytes);
	uint64_t used = sample->stack_size, old_room;

	memcpy(&old_room, sample->stack - sizeof old_room, sizeof old_room);
	/* Some room stays unused, or the copy would seem to have been too small. */
	uint64_t room = MIN(old_room, roundup(used + 1, sizeof(uint64_t)));
	size_t after = bytes->size - before - old_room;
	char *copy = extend(batch, record->time, before + room + after);

	memcpy(copy, bytes, before + room);
	memcpy(copy + before + room, sample->stack + old_room, after);
	memcpy(copy + before - sizeof room, &room, sizeof room);
	memcpy(copy + before + room, &used, sizeof used);
	((struct perf_event_header *)copy)->size = (uint16_t)(before + room + after);
}

const struct record_batch unwound_batch_kind = {
	{ ENCODED_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CGROUP, .has_own_marks = true },
	.loose = true
};

void batch_append_encoded(struct record_batch *batch, const struct record *record,
			  struct buffer *scratch)
{
	buffer_truncate(scratch, 0);
	record_encode(scratch, batch->layout.sample_type, record);
	batch_append(batch, record->time, (const struct perf_event_header *)scratch->bytes);
}

static void append_encoded(struct record_batch *batch, const struct record *record)
{
	auto_buffer struct buffer scratch = { 0 };

	batch_append_encoded(batch, record, &scratch);
}

static struct record_batch *create_for_encoded(void)
{
	return batch_create(&(struct record_batch){ { ENCODED_FIELDS, .has_own_marks = true } }, 0);
}

struct record_batch *batch_of_record(const struct record *record)
{
	struct record_batch *batch = create_for_encoded();

	append_encoded(batch, record);
	return batch;
}

struct record_batch *batch_of_loss(uint64_t count, struct span span, bool side_band)
{
	struct record_batch *batch = create_for_encoded();
	uint64_t parts = MIN(1 + span_length(span) / LOSS_STEP, MIN(count, MOST_LOSS_PARTS));

	for (uint64_t time = span.from, step = span_length(span) / parts; parts; time += step) {
		uint64_t part = count / parts--;

		append_encoded(batch, &(struct record){ RECORD_LOST, .time = time,
							.lost = { part, side_band } });
		count -= part;
	}
	return batch;
}

struct record_batch *batch_of_lost_waits(struct span span)
{
	return batch_of_record(
		&(struct record){ RECORD_WATCH, .time = span.from, .watch.lost_until = span.to });
}

bool batch_decode(const struct record_batch *batch, const struct perf_event_header *bytes,
		  struct record *record)
{
	return record_decode(&batch->layout, bytes, bytes->size, record);
}
