/* Opens a perf.data file or pipe, and reads all that comes before or beside its records. */
#pragma once

#include "base/error.h"
#include "perfdata/catalogue.h"
#include "perfdata/record_stream.h"

struct recording_file {
	int fd;
	struct catalogue catalogue;
	struct record_stream stream;
	uint64_t data_size;                    /* 0 if unknown */
	bool unfinished;                       /* its writer never came to say how long it is */
	const struct perf_event_header *first; /* of a pipe: a record that was read too early */
};

/*
 * "-" is standard input. It waits for a pipe for as long as that takes, but fails if a file's disk
 * does not answer the workers. Close it even after a failure.
 */
bool recording_file_open(struct recording_file *file, const char *path, struct workers *workers,
			 struct error *error);
void recording_file_close(struct recording_file *file);

/* Takes in a record of perf's own that describes the recording. */
void recording_file_note(struct recording_file *file, const struct perf_event_header *record);
