#include "perfdata/record_stream.h"

#include "base/cursor.h"
#include "base/mem.h"
#include "base/number.h"
#include "os/file.h"
#include "perfdata/perf_data.h"

#include <errno.h>
#include <poll.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

enum {
	WINDOW_SIZE = 256 * KIB,
	MOST_TRACING_DATA = 4 * MIB,
};

struct read_job {
	struct job job;
	int fd;
	bool is_done, is_unwanted;
	size_t size;
	ssize_t result;
	uint8_t bytes[];
};

void record_stream_init(struct record_stream *stream, int fd, uint64_t size)
{
	*stream = (struct record_stream){ fd, size, .outer.bytes = xmalloc(WINDOW_SIZE),
					  .inner.bytes = xmalloc(WINDOW_SIZE),
					  .aligned = xmalloc(sizeof *stream->aligned) };
}

void record_stream_deinit(struct record_stream *stream)
{
#ifdef HAVE_ZSTD
	ZSTD_freeDCtx(stream->decompressor);
#endif
	if (stream->reading && !stream->reading->is_done)
		stream->reading->is_unwanted = true;
	else
		free(stream->reading);
	free(stream->outer.bytes);
	free(stream->inner.bytes);
	free(stream->aligned);
	buffer_deinit(&stream->tracing_data);
}

static void make_room(struct byte_window *window)
{
	memmove(window->bytes, window->bytes + window->start, window->end - window->start);
	window->end -= window->start;
	window->start = 0;
}

/* STREAM_WAITING if the window holds no whole record. */
static enum stream_state take_record(struct record_stream *stream, struct byte_window *window,
				     const struct perf_event_header **record)
{
	const uint8_t *bytes = window->bytes + window->start;
	struct perf_event_header header;

	if (window->end - window->start < sizeof header)
		return STREAM_WAITING;
	memcpy(&header, bytes, sizeof header);
	if (header.size < sizeof header || !header.type || header.type > UINT8_MAX)
		return STREAM_DAMAGED;
	if (header.size > window->end - window->start)
		return STREAM_WAITING;
	*record = window->start % sizeof(uint64_t) ? memcpy(stream->aligned, bytes, header.size)
						   : (const void *)bytes;
	window->start += header.size;
	return STREAM_RECORD;
}

/* All compressed records together are one zstd stream, which a record may straddle. */
static enum stream_state inflate_more(struct record_stream *stream)
{
#ifdef HAVE_ZSTD
	make_room(&stream->inner);
	ZSTD_inBuffer in = { stream->compressed, stream->compressed_size };
	ZSTD_outBuffer out = { stream->inner.bytes, WINDOW_SIZE, stream->inner.end };

	if (!stream->decompressor)
		stream->decompressor = ZSTD_createDCtx();
	if (!stream->decompressor ||
	    ZSTD_isError(ZSTD_decompressStream(stream->decompressor, &out, &in)))
		return STREAM_DAMAGED;
	stream->may_inflate = in.pos < in.size || out.pos == out.size;
	stream->compressed += in.pos;
	stream->compressed_size -= in.pos;
	stream->inner.end = out.pos;
	return STREAM_RECORD;
#else
	return STREAM_NEEDS_ZSTD;
#endif
}

static void read_file(struct job *base)
{
	struct read_job *job = (struct read_job *)base;

	job->result = read(job->fd, job->bytes, job->size);
}

static void end_read(struct job *base)
{
	struct read_job *job = (struct read_job *)base;

	job->is_done = true;
	if (job->is_unwanted)
		free(job);
}

bool record_stream_has_read(const struct record_stream *stream)
{
	return stream->reading && stream->reading->is_done;
}

/* As read(2) on a descriptor that does not block. */
static ssize_t read_by_worker(struct record_stream *stream, uint8_t *bytes, size_t size)
{
	size_t cached = stream->reading ? 0 : file_read_cached(stream->fd, bytes, size, -1);

	if (cached)
		return (ssize_t)cached;
	if (!stream->reading) {
		stream->reading = xmalloc(sizeof *stream->reading + size);
		*stream->reading = (struct read_job){ { read_file, end_read, stream->path,
							descriptor_resource(stream->fd) },
						      stream->fd,
						      .size = size };
		stream->reading->is_done = workers_call(stream->workers, &stream->reading->job);
	}
	errno = stream->reading->is_done ? EIO : EAGAIN;
	if (!stream->reading->is_done)
		return -1;
	auto_free struct read_job *job = stream->reading;

	stream->reading = NULL;
	memcpy(bytes, job->bytes, (size_t)MAX(job->result, 0));
	return job->result;
}

static enum stream_state read_more(struct record_stream *stream)
{
	struct byte_window *window = &stream->outer;
	bool is_whole = window->start == window->end && !stream->to_skip &&
			stream->inner.start == stream->inner.end;

	if (!stream->left)
		return is_whole ? STREAM_ENDED : STREAM_CUT;
	if (!stream->workers && poll(&(struct pollfd){ stream->fd, POLLIN }, 1, 0) <= 0)
		return STREAM_WAITING;
	make_room(window);
	size_t room = MIN(WINDOW_SIZE - window->end, stream->left);
	ssize_t size = stream->workers ? read_by_worker(stream, window->bytes + window->end, room)
				       : read(stream->fd, window->bytes + window->end, room);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return STREAM_WAITING;
	if (size <= 0)
		return is_whole && !size && stream->left == UINT64_MAX ? STREAM_ENDED : STREAM_CUT;
	window->end += (size_t)size;
	stream->done += (size_t)size;
	stream->left -= stream->left == UINT64_MAX ? 0 : (size_t)size;
	return STREAM_RECORD;
}

/* Returns false for a record that is only about the bytes in it or after it. */
static bool unwrap(struct record_stream *stream, const struct perf_event_header *record)
{
	struct cursor body = cursor_over(record + 1, record->size - sizeof *record);
	uint64_t size = record->type == TOOL_COMPRESSED_ALIGNED ? cursor_u64(&body) : UINT64_MAX;

	stream->skips_tracing_data = record->type == TOOL_TRACING_DATA;
	switch (record->type) {
	case TOOL_COMPRESSED:
	case TOOL_COMPRESSED_ALIGNED:
		stream->compressed_size = MIN(size, body.left);
		stream->compressed = stream->outer.bytes + stream->outer.start - body.left;
		stream->may_inflate = true;
		return false;
	case TOOL_TRACING_DATA:
		buffer_truncate(&stream->tracing_data, 0);
		stream->to_skip = roundup((uint64_t)cursor_u32(&body), 8);
		return false;
	case TOOL_HARDWARE_TRACE:
		stream->to_skip = cursor_u64(&body);
		stream->has_hardware_trace = true;
		return false;
	default:
		return true;
	}
}

static void skip_payload(struct record_stream *stream)
{
	struct byte_window *window = &stream->outer;
	size_t size = MIN(stream->to_skip, window->end - window->start);

	if (stream->skips_tracing_data && stream->tracing_data.length < MOST_TRACING_DATA)
		buffer_append(&stream->tracing_data, (const char *)window->bytes + window->start,
			      size);
	window->start += size;
	stream->to_skip -= size;
}

enum stream_state record_stream_next(struct record_stream *stream,
				     const struct perf_event_header **record)
{
	for (;;) {
		enum stream_state state = take_record(stream, &stream->inner, record);

		if (state != STREAM_WAITING)
			return state;
		if (stream->to_skip)
			skip_payload(stream);
		if (stream->may_inflate)
			state = inflate_more(stream);
		else if ((state = take_record(stream, &stream->outer, record)) == STREAM_WAITING)
			state = read_more(stream);
		else if (state == STREAM_RECORD && unwrap(stream, *record))
			return state;
		if (state != STREAM_RECORD)
			return state;
	}
}
