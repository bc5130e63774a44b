#include "query/exact_window.h"

struct span widen_to_slices(const struct profile_snapshot *snapshot, struct span span)
{
	struct span wider = span;

	vec_foreach(slice, &snapshot->slices)
		if (span_overlap(slice->span, span))
			wider = (struct span){ MIN(wider.from, slice->span.from),
					       MAX(wider.to, slice->span.to) };
	return wider;
}

static double part_within(const struct interval *interval, struct span window)
{
	struct span span = interval_span(interval);

	return (double)span_overlap(span, window) / (double)span_length(span);
}

static void add_samples(struct slice *slice, struct namer *namer, const struct query *query)
{
	bool as_time = query_is_of_waits(query);

	interval_foreach(sample, &namer->snapshot->intervals[MEASURE_SAMPLES], slice->span) {
		double weight = as_time ? sample->length : sample->weight;

		if (sample->key.event == query->event)
			vec_push(&slice->cells[query->measure],
				 { sample->key, .count = sample->end <= slice->span.to,
				   .weight =
					   (uint64_t)(weight * part_within(sample, slice->span)) });
		namer_count_step(namer);
	}
}

static void add_waits(struct slice *slice, struct namer *namer)
{
	interval_foreach(wait, &namer->snapshot->intervals[MEASURE_WAITS], slice->span) {
		vec_push(&slice->cells[MEASURE_WAITS],
			 { wait->key, round_count(wait->weight / wait->length, wait->end),
			   cell_code_of_length((uint64_t)wait->length),
			   (uint64_t)(wait->weight * part_within(wait, slice->span)) });
		namer_count_step(namer);
	}
}

bool exact_slice_make(struct slice *slice, struct namer *namer, const struct query *query)
{
	const struct profile_snapshot *snapshot = namer->snapshot;
	struct span span = { query->window.from,
			     MIN(query->window.to, vec_last(&snapshot->slices).span.to) };
	bool has_samples = !query_is_of_waits(query) || query->with_running;

	if (!span_length(span) ||
	    !interval_log_covers(&snapshot->intervals[query->measure], span) ||
	    (has_samples && !interval_log_covers(&snapshot->intervals[MEASURE_SAMPLES], span)))
		return false;
	*slice = (struct slice){ span };
	/* Nothing finer is known of these than that they were near. */
	vec_foreach(near, &snapshot->slices)
		if (span_overlap(near->span, span))
			slice_add_counters(slice, near);
	if (has_samples)
		add_samples(slice, namer, query);
	if (query_is_of_waits(query))
		add_waits(slice, namer);
	cells_combine(&slice->cells[query->measure]);
	return true;
}
