#include "perfdata/recorder.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "base/u64map.h"
#include "os/write_problem.h"
#include "perfdata/recording_writer.h"
#include "record/encode.h"

#include <assert.h>
#include <errno.h>

#define FLUSH_EVERY (400 * MILLISECOND)

enum {
	FLUSH_AT = MIB,
	MOST_WAITING = 64 * MIB,
};

struct recorder {
	struct job job;
	struct recording_writer writer; /* the job's, while that is out */
	bool is_writing, is_last_write;
	struct workers *workers;
	struct notices *notices;
	struct recorder_settings settings;

	uint64_t sample_type, first_id;
	uint64_t time, flushed_at;
	struct buffer pending, kernel_id, file_ids;
	struct u64map files_seen;
	uint64_t dropped, dropped_in_all; /* samples; the former since the last one that was kept */
	uint64_t waits_dropped_at;        /* when the first of those told of waits; or 0 */
	int problem;
	bool has_begun, has_ended, is_closed;
};

static void try_file(struct job *job)
{
	recording_writer_try(&((struct recorder *)job)->writer);
}

static void write_pending(struct job *job)
{
	struct recorder *recorder = (struct recorder *)job;
	struct recording_writer *writer = &recorder->writer;

	if (writer->fd < 0 && !writer->problem)
		recording_writer_open(writer);
	else
		recording_writer_write(writer);
	if (recorder->is_last_write)
		recording_writer_close(writer);
}

static void swap(struct buffer *a, struct buffer *b)
{
	struct buffer was_a = *a;

	*a = *b;
	*b = was_a;
}

static void hand_over(struct recorder *recorder)
{
	struct recording_writer *writer = &recorder->writer;

	assert(!recorder->is_writing && !recorder->is_closed);
	swap(&recorder->pending, &writer->records);
	buffer_truncate(&recorder->pending, 0);
	if (recorder->kernel_id.length)
		swap(&recorder->kernel_id, &writer->kernel_id);
	buffer_truncate(&recorder->kernel_id, 0);
	if (recorder->has_ended)
		swap(&recorder->file_ids, &writer->file_ids);
	writer->time = recorder->flushed_at = recorder->time;
	writer->unwritten = writer->records.length;
	recorder->is_last_write = recorder->has_ended;
	recorder->is_writing = true;
}

static void flush(struct recorder *recorder)
{
	if (!recorder->has_begun || recorder->is_writing || recorder->is_closed)
		return;
	hand_over(recorder);
	recorder->job.run = write_pending;
	workers_submit(recorder->workers, &recorder->job);
}

static void give_up(struct recorder *recorder, int problem, uint64_t time)
{
	recorder->problem = problem;
	notices_set(recorder->notices, "recording", N_("The recording %s ends after %.1f s: %s."),
		    recorder->settings.path,
		    to_seconds(subtract_or_zero(time, recorder->settings.start_time)),
		    write_problem_text(problem));
}

static void end_write(struct job *job)
{
	struct recorder *recorder = (struct recorder *)job;

	recorder->is_writing = false;
	recorder->is_closed = recorder->is_last_write;
	recorder->writer.unwritten = 0;
	if (recorder->writer.problem && !recorder->problem)
		give_up(recorder, recorder->writer.problem, recorder->writer.written_until);
	if (recorder->has_ended || job->run == try_file || recorder->pending.length >= FLUSH_AT)
		flush(recorder);
}

struct recorder *recorder_open(const struct recorder_settings *settings, struct workers *workers,
			       struct notices *notices, struct error *error)
{
	struct recorder *recorder = xmalloc(sizeof *recorder);
	uint64_t sample_type = ENCODED_FIELDS | settings->optional_fields |
			       (settings->waits ? PERF_SAMPLE_ADDR : 0);

	*recorder = (struct recorder){
		{ try_file, end_write, settings->path },
		{ settings->path, .sample_type = sample_type, .waits = settings->waits,
		  .cpus = settings->cpus, .start_time = settings->start_time,
		  .started_at = clock_to_wall(settings->start_time), .fd = -1 },
		.workers = workers,
		.notices = notices,
		.settings = *settings,
		.sample_type = sample_type,
		.first_id = OWN_ID(settings->events->count ? 0 : OWN_WAITS),
		.time = settings->start_time,
	};
	if (!settings->most_waiting)
		recorder->settings.most_waiting = MOST_WAITING;
	vec_foreach(event, settings->events)
		vec_push(&recorder->writer.events, *event);
	log_info("recording to %s", settings->path);
	hand_over(recorder);
	/* A disk that is slow to answer is no reason not to begin. */
	if (!workers_call_within(workers, &recorder->job, SECOND))
		return recorder;
	if (!recorder->writer.problem) {
		end_write(&recorder->job);
		return recorder;
	}
	error_set(error, false, _("cannot write %s: %s"), settings->path,
		  write_problem_text(recorder->writer.problem));
	recorder->is_writing = false;
	recorder_destroy(recorder);
	return NULL;
}

void recorder_begin(struct recorder *recorder)
{
	if (recorder->has_begun)
		return;
	recorder->has_begun = true;
	flush(recorder);
}

static void list_build_id(struct recorder *recorder, const struct record *record)
{
	bool is_kernel = record->mode == MODE_KERNEL;
	const char *path = is_kernel ? KERNEL_MAP_NAME : record->map.path;
	struct build_id id = build_id_as_recorded(&record->map.identity.build_id);
	struct buffer *out = is_kernel ? &recorder->kernel_id : &recorder->file_ids;
	struct perf_event_header header = {
		0,
		BUILD_ID_HAS_SIZE | (is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
		(uint16_t)(sizeof header + sizeof(uint32_t) + BUILD_ID_ROOM + padded_size(path))
	};

	if (!id.size || u64map_get(&recorder->files_seen, hash_string(path)))
		return;
	u64map_set(&recorder->files_seen, hash_string(path), 1);
	buffer_append(out, (const char *)&header, sizeof header);
	encode_u32(out, UINT32_MAX); /* the host */
	buffer_append(out, (const char *)id.bytes, MAX_RECORDED_BUILD_ID);
	buffer_append(out, (const char[4]){ (char)id.size }, BUILD_ID_ROOM - MAX_RECORDED_BUILD_ID);
	encode_padded(out, path);
}

static void append(struct recorder *recorder, struct record record, uint64_t id)
{
	record.time = recorder->time;
	record.id = id;
	record_encode(&recorder->pending, recorder->sample_type, &record);
}

static bool is_of_waits(const struct record *record)
{
	return record->type == RECORD_SWITCH || record->type == RECORD_WAIT ||
	       record->type == RECORD_WATCH ||
	       (record->type == RECORD_SAMPLE && sample_is_of_wait(&record->sample));
}

static void report_drops(struct recorder *recorder)
{
	if (!recorder->dropped)
		return;
	if (recorder->waits_dropped_at)
		record_encode(&recorder->pending, recorder->sample_type,
			      &(struct record){ RECORD_WATCH, .time = recorder->waits_dropped_at,
						.id = recorder->first_id,
						.watch.lost_until = recorder->time });
	recorder->waits_dropped_at = 0;
	append(recorder, (struct record){ RECORD_LOST, .lost.count = recorder->dropped },
	       recorder->first_id);
	recorder->dropped_in_all += recorder->dropped;
	recorder->dropped = 0;
}

/* Without its other records no later sample could be trusted, so those have half as much room
 * again. */
static bool has_room(struct recorder *recorder, const struct record *record)
{
	size_t most = recorder->settings.most_waiting;

	if (recorder->pending.length < most) {
		report_drops(recorder);
		return true;
	}
	if (record_is_measurement(record)) {
		recorder->dropped++;
		if (is_of_waits(record) && !recorder->waits_dropped_at)
			recorder->waits_dropped_at = recorder->time;
		return false;
	}
	if (recorder->pending.length > most / 2 * 3)
		give_up(recorder, ENOBUFS, recorder->time);
	return !recorder->problem;
}

static uint64_t event_id_of(const struct recorder *recorder, const struct record *record)
{
	bool is_sample = record->type == RECORD_SAMPLE;

	if (is_of_waits(record))
		return OWN_ID(is_sample && record->sample.ends_wait ? OWN_WAKERS : OWN_WAITS);
	return is_sample ? OWN_ID(record->sample.event) : recorder->first_id;
}

void recorder_write(struct recorder *recorder, const struct record *record)
{
	assert(!recorder->has_ended);
	if (recorder->problem || (is_of_waits(record) && !recorder->settings.waits) ||
	    !has_room(recorder, record))
		return;
	/* perf sorts by time, so that must follow the order. */
	if (!record->synthetic)
		recorder->time = MAX(recorder->time, record->time);
	if (record->type == RECORD_MAP)
		list_build_id(recorder, record);
	append(recorder, *record, event_id_of(recorder, record));
	if (recorder->pending.length >= FLUSH_AT)
		flush(recorder);
}

static void note_drops(struct recorder *recorder)
{
	if (recorder->dropped + recorder->dropped_in_all)
		notices_set(
			recorder->notices, "slow recording",
			N_("The recording %s lacks some samples, because its disk was too slow. It counts them as lost."),
			recorder->settings.path);
}

void recorder_advance(struct recorder *recorder, uint64_t time)
{
	if (recorder->problem)
		return;
	recorder->time = MAX(recorder->time, time);
	note_drops(recorder);
	if (recorder->time >= recorder->flushed_at + FLUSH_EVERY)
		flush(recorder);
}

void recorder_end(struct recorder *recorder, uint64_t time)
{
	if (!recorder->problem)
		recorder->time = MAX(recorder->time, time);
	note_drops(recorder);
	report_drops(recorder);
	recorder->has_ended = true;
	flush(recorder);
}

struct recorder_status recorder_status(const struct recorder *recorder)
{
	return (struct recorder_status){ recorder->is_closed, recorder->problem,
					 recorder->pending.length + recorder->writer.unwritten };
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	assert(!recorder->is_writing);
	recording_writer_deinit(&recorder->writer);
	buffer_deinit(&recorder->pending);
	buffer_deinit(&recorder->kernel_id);
	buffer_deinit(&recorder->file_ids);
	u64map_deinit(&recorder->files_seen);
	free(recorder);
}
