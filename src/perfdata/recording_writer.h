/*
 * The file of a recording that is being made. It is whole after each write. These functions may
 * block, so the recorder has a worker call them, and leaves the struct alone meanwhile.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/perf_data.h"
#include "sampling/events/event_spec.h"

#include <stdatomic.h>
#include <sys/utsname.h>

struct recording_writer {
	/* What it is given before it is opened: */
	const char *path;
	event_spec_vec events;
	uint64_t sample_type;
	bool waits;
	size_t cpus;
	uint64_t start_time, started_at;

	/* And before each write: */
	struct buffer records; /* which it empties */
	uint64_t time;         /* up to which it then has all */
	struct buffer kernel_id;
	struct buffer file_ids; /* they are in the maps too, and so come only with the last write */

	int fd;      /* -1 before it is opened and after it is closed */
	int problem; /* what has ended the writing, as in os/write_problem.h */
	struct perf_data_header header;
	struct buffer event_names;
	struct utsname here;
	uint64_t written_until;
	atomic_size_t unwritten; /* bytes of `records`, for any thread to watch */
};

/* Sets the problem if the file could not be begun, and leaves every file as it was. */
void recording_writer_try(struct recording_writer *writer);

/* Also does the first write. If that succeeds, a file that was there gets the ending ".old". */
void recording_writer_open(struct recording_writer *writer);
void recording_writer_write(struct recording_writer *writer);
void recording_writer_close(struct recording_writer *writer);

/* This one never blocks. The file must have been closed. */
void recording_writer_deinit(struct recording_writer *writer);
