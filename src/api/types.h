/* The small types that queries, results and the profile have in common. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A stretch of time, in nanoseconds from the start of the run. */
struct span {
	uint64_t from, to;
};

static inline uint64_t span_length(struct span span)
{
	return span.to > span.from ? span.to - span.from : 0;
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.from == b.from && a.to == b.to;
}

/* The length of the time that they have in common. */
static inline uint64_t span_overlap(struct span a, struct span b)
{
	return span_length(
		(struct span){ a.from > b.from ? a.from : b.from, a.to < b.to ? a.to : b.to });
}

static inline uint64_t span_middle(struct span span)
{
	return span.from + span_length(span) / 2;
}

static inline bool span_holds_middle(struct span span, struct span other)
{
	uint64_t middle = span_middle(other);

	return middle >= span.from && middle < span.to;
}

/* The part of a span from `start` on, counted from there. */
static inline struct span span_since(struct span span, uint64_t start)
{
	return (struct span){ span_length((struct span){ start, span.from }),
			      span_length((struct span){ start, span.to }) };
}

/* For an event whose weights are not CPU time: some of its weight, and the time that this took. */
struct timing {
	uint64_t weight, cpu_time;
};

static inline void timing_add(struct timing *sum, struct timing more)
{
	sum->weight += more.weight;
	sum->cpu_time += more.cpu_time;
}

/* What is counted. The profile has a separate table for each. */
enum measure {
	MEASURE_SAMPLES, /* of an event, taken while a thread runs */
	MEASURE_WAITS,   /* the time that threads spend off the CPU */
	MEASURES
};

enum {
	MAX_EVENTS = 64,
	UNKNOWN_CPU = UINT16_MAX,
	MAX_HELD = 3, /* spans that the screen may ask to keep at their present resolution */
};

/* A position in code or data. It stays valid when the process's maps change. */
struct location {
	uint64_t offset;
	uint64_t dso; /* its id, or 0 for none */
};

enum task_state {
	TASK_RUNNING,
	TASK_SLEEPING,
	TASK_PREEMPTED,
};

#define UNKNOWN_NAME "[unknown]"
