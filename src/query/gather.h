/* Adds up the cells of a span of time into bundles, each of which a query treats as one sample. */
#pragma once

#include "query/sieve.h"

struct bundle_key {
	uint32_t path;
	uint32_t context; /* 0 if the query does not tell tasks apart */
	uint16_t cpu;
	uint8_t by_self, task_has_text;
};

struct bundle {
	struct bundle_key key;
	struct amount now, before;
	float trend[TREND_LENGTH];
};

/* A slice belongs to the span that holds its middle. */
static inline bool slice_is_within(const struct slice *slice, struct span span)
{
	uint64_t middle = slice->span.from + span_length(slice->span) / 2;

	return middle >= span.from && middle < span.to;
}

/* Fills `bundles`, and the summaries of `result`. */
void gather(struct sieve *sieve, struct interner *bundles, struct result *result);
