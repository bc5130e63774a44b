/* Cuts a recording's data into records, those inside compressed ones too, in bounded memory. */
#pragma once

#include "base/buffer.h"
#include "os/workers.h"
#include "sampling/rings/ring.h"

#include <stdbool.h>

enum stream_state {
	STREAM_RECORD,
	STREAM_WAITING, /* for its descriptor to be readable, or for `reading` to end */
	STREAM_ENDED,
	STREAM_CUT,
	STREAM_DAMAGED,
	STREAM_NEEDS_ZSTD,
};

struct byte_window {
	uint8_t *bytes;
	size_t start, end;
};

struct record_stream {
	int fd;        /* borrowed */
	uint64_t left; /* to be read; UINT64_MAX for all that comes */
	uint64_t done, to_skip;
	bool has_hardware_trace, skips_tracing_data;
	struct buffer tracing_data; /* the start of the latest, which follows its record */
	struct byte_window outer, inner;
	void *decompressor;
	const uint8_t *compressed;
	size_t compressed_size;
	bool may_inflate;
	struct ring_scratch *aligned;
	/* A file's disk can hang. If these are set, they read what is not in memory. */
	struct workers *workers;
	const char *path;
	struct read_job *reading; /* one that is overdue, or NULL */
};

/*
 * The resource of the jobs that use a descriptor, so that it is closed only after they have
 * ended.
 */
static inline uint64_t descriptor_resource(int fd)
{
	return resource_of(RESOURCE_DESCRIPTOR, (uint64_t)fd);
}

/* It reads on from where the descriptor is. */
void record_stream_init(struct record_stream *stream, int fd, uint64_t size);
void record_stream_deinit(struct record_stream *stream);

/* Whether the job that it was waiting for has ended. */
bool record_stream_has_read(const struct record_stream *stream);

/* The record is aligned to 8, and lasts until the next call. */
enum stream_state record_stream_next(struct record_stream *stream,
				     const struct perf_event_header **record);
