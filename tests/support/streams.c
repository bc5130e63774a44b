#include "tests/support/streams.h"

#include "record/encode.h"

void add_pipe_header(struct buffer *out)
{
	buffer_add(out, PERF_DATA_MAGIC);
	encode_u64(out, PIPE_HEADER_SIZE);
}

void add_record(struct buffer *out, uint32_t type, uint16_t misc, const void *body, size_t size)
{
	struct perf_event_header header = { type, misc, (uint16_t)(sizeof header + size) };

	buffer_append(out, (const char *)&header, sizeof header);
	buffer_append(out, body, size);
}

void add_sample(struct buffer *out, uint64_t id, uint64_t ip, uint64_t time)
{
	ADD(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, id, ip, PAIR(7, 7), time);
}

void add_event(struct buffer *out, struct perf_event_attr attr, uint32_t size, uint64_t id)
{
	char body[512] = "";

	if (!out->length)
		add_pipe_header(out);
	attr.size = size;
	attr.sample_id_all = 1;
	memcpy(body, &attr, MIN(size, sizeof attr));
	memcpy(body + size, &id, sizeof id);
	add_record(out, TOOL_ATTR, 0, body, size + sizeof id);
}
