/* Writes a perf.data file that is whole after each flush. */
#pragma once

#include "base/error.h"
#include "record/record.h"
#include "sampling/events/event_spec.h"

struct recorder_settings {
	const char *path;
	const event_spec_vec *events;
	uint64_t optional_fields; /* of a sample */
	bool waits;
	uint64_t start_time;
	size_t cpus;
};

struct recorder;

/* A file that is there gets the ending ".old". NULL on failure. */
struct recorder *recorder_open(const struct recorder_settings *settings, struct error *error);

/* Records must come in the order in which they are to be applied. */
void recorder_write(struct recorder *recorder, const struct record *record);

/* All records up to `time` have come. Returns the errno that has ended the writing, or 0. */
int recorder_advance(struct recorder *recorder, uint64_t time);
int recorder_close(struct recorder *recorder, uint64_t time);
