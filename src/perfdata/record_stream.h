/* Cuts a recording's data into records, those inside compressed ones too, in bounded memory. */
#pragma once

#include "sampling/rings/ring.h"

#include <stdbool.h>

enum stream_state {
	STREAM_RECORD,
	STREAM_WAITING, /* for its descriptor to be readable */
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
	bool has_hardware_trace;
	struct byte_window outer, inner;
	void *decompressor;
	const uint8_t *compressed;
	size_t compressed_size;
	bool may_inflate;
	struct ring_scratch *aligned;
};

/* It reads on from where the descriptor is. */
void record_stream_init(struct record_stream *stream, int fd, uint64_t size);
void record_stream_deinit(struct record_stream *stream);

/* The record is aligned to 8, and lasts until the next call. */
enum stream_state record_stream_next(struct record_stream *stream,
				     const struct perf_event_header **record);
