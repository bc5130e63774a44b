#include "record/batch.h"

#include "base/clock.h"
#include "base/number.h"
#include "record/encode.h"

enum {
	MOST_LOSS_PARTS = 4096,
	REPEAT_WORDS = sizeof(struct repeat) / sizeof(uint64_t),
};

/* A sample that can repeat, as the kernel writes it. */
struct plain_sample {
	struct perf_event_header header;
	uint64_t id, ip, task, time, cpu;
	uint64_t optional[]; /* the period, and then the cgroup */
};

static struct repeat_layout repeat_layout_of(const struct record_batch *kind)
{
	const uint64_t needed = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	uint64_t fields = kind->layout.sample_type;
	struct repeat_layout layout = { .has_period = fields & PERF_SAMPLE_PERIOD,
					.has_cgroup = fields & PERF_SAMPLE_CGROUP };

	if (kind->loose && (fields & ~(PERF_SAMPLE_PERIOD | PERF_SAMPLE_CGROUP)) == needed)
		layout.size = sizeof(struct plain_sample) +
			      (layout.has_period + layout.has_cgroup) * sizeof(uint64_t);
	return layout;
}

struct record_batch *batch_create(const struct record_batch *like, size_t room)
{
	struct record_batch batch = { like->layout,   like->side_band,
				      like->loose,    like->kernel_code,
				      like->of_waits, .repeats = repeat_layout_of(like) };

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

static struct batch_entry *last_entry(const struct record_batch *batch)
{
	return (struct batch_entry *)(batch->words.items + batch->last);
}

/* Adds an entry, and returns where the record's bytes go. */
static char *extend(struct record_batch *batch, uint64_t time, size_t size)
{
	batch->last = batch->words.count;
	batch->words.count += batch_entry_words(size);
	vec_reserve(&batch->words, batch->words.count);
	struct batch_entry *entry = last_entry(batch);

	entry->time = time;
	entry->repeat_count = 0;
	return (char *)batch->words.items + batch->last * sizeof(uint64_t) +
	       offsetof(struct batch_entry, header);
}

void batch_append(struct record_batch *batch, uint64_t time, const struct perf_event_header *bytes)
{
	memcpy(extend(batch, time, bytes->size), bytes, bytes->size);
}

static bool can_repeat(const struct perf_event_header *header, struct repeat_layout layout)
{
	uint16_t mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return header->size == layout.size && header->type == PERF_RECORD_SAMPLE &&
	       (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_KERNEL);
}

static bool is_repeat(const struct plain_sample *first, const struct plain_sample *later,
		      struct repeat_layout layout)
{
	size_t cgroup = layout.has_period;

	return first->task == later->task && first->id == later->id && first->cpu == later->cpu &&
	       (!layout.has_cgroup || first->optional[cgroup] == later->optional[cgroup]) &&
	       (!layout.has_period || (*later->optional && *later->optional <= UINT32_MAX));
}

/* It is 0 while all periods are equal, so that a correction of the first holds for all. */
static uint32_t period_to_store(const struct batch_entry *entry, const struct plain_sample *later)
{
	const struct plain_sample *first = (const void *)&entry->header;
	bool have_differed =
		entry->repeat_count && batch_entry_repeats(entry)[entry->repeat_count - 1].period;

	return have_differed || *later->optional != *first->optional ? (uint32_t)*later->optional
								     : 0;
}

uint64_t batch_append_repeat(struct record_batch *batch, const struct perf_event_header *bytes)
{
	const struct plain_sample *sample = (const void *)bytes;
	struct repeat_layout layout = batch->repeats;
	size_t end = batch->words.count;

	if (!can_repeat(bytes, layout) || !end || end + REPEAT_WORDS > batch->words.capacity)
		return 0;
	struct batch_entry *last = last_entry(batch);
	bool in_user = (bytes->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;

	if (!can_repeat(&last->header, layout) ||
	    !is_repeat((const void *)&last->header, sample, layout) || !sample->time)
		return 0;
	*(struct repeat *)(batch->words.items + end) =
		(struct repeat){ sample->time, sample->ip,
				 layout.has_period ? period_to_store(last, sample) : 0,
				 in_user ? MODE_USER : MODE_KERNEL };
	batch->words.count += REPEAT_WORDS;
	last->repeat_count++;
	return sample->time;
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
	if (!record_decode(&batch->layout, bytes, bytes->size, record))
		return false;
	if (batch->part.to <= 1)
		return true;
	const struct repeat *repeats = (const void *)((const char *)bytes + bytes->size);

	if (batch->part.from)
		record_become_repeat(record, &repeats[batch->part.from - 1]);
	record->sample.repeats = repeats + batch->part.from;
	record->sample.repeat_count = batch->part.to - batch->part.from - 1;
	return true;
}
