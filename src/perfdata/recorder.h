/*
 * Turns records into a perf.data file. They wait in memory while a worker writes the ones before
 * them, so a slow disk holds up nothing. If too many wait, samples are left out and counted as
 * lost.
 */
#pragma once

#include "api/notices.h"
#include "base/error.h"
#include "os/workers.h"
#include "record/record.h"
#include "sampling/events/event_spec.h"

struct recorder_settings {
	const char *path;
	const event_spec_vec *events;
	uint64_t optional_fields; /* of a sample */
	bool waits;
	uint64_t start_time;
	size_t cpus;
	size_t most_waiting; /* bytes of records; 0 for the default */
};

struct recorder;

/*
 * Finds out whether the file can be written, and returns NULL if not. The path, the workers and the
 * notices must outlive it.
 */
struct recorder *recorder_open(const struct recorder_settings *settings, struct workers *workers,
			       struct notices *notices, struct error *error);

/* No file changes before this, and the records wait in memory. Further calls do nothing. */
void recorder_begin(struct recorder *recorder);

/* Records must come in the order in which they are to be applied. */
void recorder_write(struct recorder *recorder, const struct record *record);

/* All records up to `time` have come. */
void recorder_advance(struct recorder *recorder, uint64_t time);

/* No more will come. The workers then write the rest and close the file, as they are collected. */
void recorder_end(struct recorder *recorder, uint64_t time);

struct recorder_status {
	bool closed;
	int problem;      /* what has ended the writing, as in os/write_problem.h */
	size_t unwritten; /* bytes */
};

struct recorder_status recorder_status(const struct recorder *recorder);

/* Its workers must have no job left. NULL is allowed. */
void recorder_destroy(struct recorder *recorder);
