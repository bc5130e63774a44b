/*
 * A *stretch* is one wait, or an unbroken run of one thread's samples. This module finds the
 * longest stretches of each row, from the profile's single intervals.
 */
#pragma once

#include "query/tree_node.h"

struct timed_interval {
	uint64_t thread;
	struct interval interval;
};

typedef VEC(struct timed_interval) timed_interval_vec;

/* Appends the samples of the query's event that overlap the span, by thread and then by time. */
void list_samples_in_order(struct namer *namer, const struct query *query, struct span span,
			   timed_interval_vec *samples);

/* Whether the thread ran all the time between two samples that follow each other in such a list. */
bool samples_are_unbroken(const struct timed_interval *before, const struct timed_interval *next);

/* Fills in the nodes' `stretches`, for the window of the result. */
void measure_stretches(struct totals_cache *totals_cache, const window_entry_vec *entries,
		       const membership_vec *memberships, struct interner *nodes,
		       struct result *result);
