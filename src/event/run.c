#include "event/run.h"

#include "base/number.h"
#include "event/encode.h"

struct run *run_create(const struct run *like, size_t room)
{
	struct run run = { like->layout, like->side_band, like->loose };

	vec_reserve(&run.words, room / sizeof(uint64_t));
	return xcopy(&run, sizeof run);
}

void run_destroy(struct run *run)
{
	vec_free(&run->words);
	free(run);
}

void run_finish(struct run *run)
{
	if (run->words.count < run->words.capacity / 2)
		vec_shrink(&run->words);
}

/* Returns where the record goes. */
static char *extend(struct run *run, uint64_t time, size_t size)
{
	size_t start = run->words.count;

	run->words.count += run_entry_words(size);
	vec_reserve(&run->words, run->words.count);
	run->words.items[start] = time;
	return (char *)&run->words.items[start + 1];
}

void run_append(struct run *run, uint64_t time, const struct perf_event_header *bytes)
{
	memcpy(extend(run, time, bytes->size), bytes, bytes->size);
}

/* A stack copy is its room, that many bytes, and how many of them are used. */
void run_append_trimmed(struct run *run, const struct record *record,
			const struct perf_event_header *bytes)
{
	const struct sample *sample = &record->sample;

	if (record->type != RECORD_SAMPLE || !sample->stack || sample->stack_filled) {
		run_append(run, record->time, bytes);
		return;
	}
	size_t before = (size_t)(sample->stack - (const uint8_t *)bytes);
	uint64_t used = sample->stack_size, old_room;

	memcpy(&old_room, sample->stack - sizeof old_room, sizeof old_room);
	/* Some room stays unused, or the copy would seem to have been too small. */
	uint64_t room = MIN(old_room, roundup(used + 1, sizeof(uint64_t)));
	size_t after = bytes->size - before - old_room;
	char *copy = extend(run, record->time, before + room + after);

	memcpy(copy, bytes, before + room);
	memcpy(copy + before + room, sample->stack + old_room, after);
	memcpy(copy + before - sizeof room, &room, sizeof room);
	memcpy(copy + before + room, &used, sizeof used);
	((struct perf_event_header *)copy)->size = (uint16_t)(before + room + after);
}

struct run *run_of_record(const struct record *record)
{
	struct run like = { { ENCODED_FIELDS },
			    record->type == RECORD_LOST && record->lost.side_band };
	auto_buffer struct buffer bytes = { 0 };
	struct run *run = run_create(&like, 0);

	record_encode(&bytes, ENCODED_FIELDS, record);
	run_append(run, record->time, (const struct perf_event_header *)bytes.bytes);
	return run;
}

bool run_decode(const struct run *run, const struct perf_event_header *bytes, struct record *record)
{
	if (!record_decode(&run->layout, bytes, bytes->size, record))
		return false;
	if (record->type == RECORD_LOST)
		record->lost.side_band = run->side_band;
	return true;
}
