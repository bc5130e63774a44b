/* Adds up the cells of a span of time into bundles, each of which a query treats as one sample. */
#pragma once

#include "query/digest.h"

struct bundle {
	struct bundle_key key;
	uint32_t key_id;
	struct amount now, before;
	float trend[TREND_LENGTH];
};

typedef VEC(struct bundle) bundle_vec;

/* A slice belongs to the span that holds its middle. */
static inline bool slice_is_within(const struct slice *slice, struct span span)
{
	uint64_t middle = slice->span.from + span_length(slice->span) / 2;

	return middle >= span.from && middle < span.to;
}

/* Fills `bundles`, and the summaries of `result`. */
void gather(struct digester *digester, bundle_vec *bundles, struct result *result);
