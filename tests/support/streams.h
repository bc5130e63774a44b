/* Puts recordings together word by word, in the form for pipes. */
#pragma once

#include "tests/support/support.h"

#include "perfdata/perf_data.h"

#include <linux/perf_event.h>

#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))
#define PLAIN (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define ADD(out, type, misc, ...)                                      \
	add_record(out, type, misc, (const uint64_t[]){ __VA_ARGS__ }, \
		   sizeof(const uint64_t[]){ __VA_ARGS__ })

void add_pipe_header(struct buffer *out);
void add_record(struct buffer *out, uint32_t type, uint16_t misc, const void *body, size_t size);

/* With the PLAIN fields, of task 7. */
void add_sample(struct buffer *out, uint64_t id, uint64_t ip, uint64_t time);

/* With an attr of any size. An empty buffer gets the header first. */
void add_event(struct buffer *out, struct perf_event_attr attr, uint32_t size, uint64_t id);
