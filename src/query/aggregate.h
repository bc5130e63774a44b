/*
 * The first step of a query: adding up the slices of the window and of the baseline. It yields
 * entries, each of which the later steps treat as one weighted sample.
 */
#pragma once

#include "query/slice_totals.h"

struct window_entry {
	struct entry_key key;
	uint32_t key_id;
	struct amount now, before;
	float trend[TREND_LENGTH];
};

typedef VEC(struct window_entry) window_entry_vec;

/* Fills `entries`, and the summaries of `result`. */
void aggregate(struct totals_cache *totals_cache, window_entry_vec *entries, struct result *result);
