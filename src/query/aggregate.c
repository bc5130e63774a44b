#include "query/aggregate.h"

#include "base/number.h"

/* These limits keep a quick query within some tens of milliseconds. */
enum {
	MOST_EXACT_CELLS = 25000,
	SUBSAMPLE_SIZE = 8000,
};

struct pass {
	struct totals_cache *totals_cache;
	const struct profile_snapshot *snapshot;
	const struct query *query;
	window_entry_vec *entries;
	struct summary *summary;
	bool of_baseline;
	/* What one unit of weight in the present slice adds to each part of a trend. */
	float trend_factors[TREND_LENGTH];
	size_t trend_from, trend_to, trend_length;
};

/* Sets the summary's span, and returns how many cells it has. */
static size_t round_to_slices(const struct profile_snapshot *snapshot, struct span span,
			      struct summary *summary)
{
	struct span rounded = { FOREVER, 0 };
	uint64_t recorded = 0;
	size_t cells = 0;

	vec_foreach(slice, &snapshot->slices) {
		if (!slice_is_within(slice, span) ||
		    (snapshot->is_stored && !span_length(slice->span)))
			continue;
		rounded = (struct span){ MIN(rounded.from, slice->span.from), slice->span.to };
		recorded += span_length(slice->span);
		cells += slice_cell_count(slice);
	}
	summary->span = rounded.from == FOREVER ? (struct span){ span.from, span.from } : rounded;
	summary->unrecorded = span_length(summary->span) - recorded;
	return cells;
}

/* More parts than slices would repeat a slice, which looks like steady load. */
static size_t choose_trend_length(const struct profile_snapshot *snapshot, struct span span)
{
	size_t slices = 0;

	vec_foreach(slice, &snapshot->slices)
		slices += slice_is_within(slice, span) && span_length(slice->span);
	return slices < 2 ? 0 : MIN(slices, TREND_LENGTH);
}

static void spread_over_trend(struct pass *pass, struct span slice)
{
	struct span window = pass->summary->span;

	pass->trend_from = TREND_LENGTH;
	pass->trend_to = 0;
	for (size_t i = 0; i < pass->trend_length; i++) {
		double part = (double)span_length(window) / (double)pass->trend_length;
		double from = (double)window.from + (double)i * part;
		double overlap = MIN(from + part, (double)slice.to) - MAX(from, (double)slice.from);

		if (overlap < 1)
			continue;
		pass->trend_factors[i] =
			(float)(overlap / (double)span_length(slice) * SECOND / part);
		pass->trend_from = MIN(pass->trend_from, i);
		pass->trend_to = i + 1;
	}
}

static struct window_entry *window_entry_for(struct pass *pass, uint32_t key_id)
{
	struct known_key *known = interner_at(&pass->totals_cache->keys, key_id);
	window_entry_vec *entries = pass->entries;

	if (known->in_window >= entries->count ||
	    entries->items[known->in_window].key_id != key_id) {
		known->in_window = (uint32_t)entries->count;
		vec_push(entries, { known->key, key_id });
	}
	return &entries->items[known->in_window];
}

static void add_summary(struct summary *sum, const struct summary *part)
{
	amount_add(&sum->all, &part->all);
	amount_add(&sum->shown, &part->shown);
	amount_add(&sum->idle, &part->idle);
	amount_add(&sum->matched, &part->matched);
	sum->kernel_weight += part->kernel_weight;
	sum->guest_weight += part->guest_weight;
	for (size_t i = 0; i < COUNT_OF(sum->endings); i++)
		sum->endings[i] += part->endings[i];
	for (size_t i = 0; i < COUNT_OF(sum->taken); i++)
		sum->taken[i] += part->taken[i];
	amount_add(&sum->drawn, &part->drawn);
	sum->grain = MAX(sum->grain, part->grain);
	sum->weight_without_stack += part->weight_without_stack;
	sum->waits_taken += part->waits_taken;
	sum->thinned |= part->thinned;
	sum->estimated |= part->estimated;
}

static void aggregate_slice(struct pass *pass, const struct slice *slice, size_t subsample_size)
{
	const struct slice_totals *totals =
		totals_cache_get(pass->totals_cache, slice, subsample_size);

	pass->summary->lost += slice->lost;
	pass->summary->lost_changes += slice->lost_changes;
	pass->summary->throttled += slice->throttled;
	timing_add(&pass->summary->timing, slice->timing);
	add_summary(pass->summary, &totals->summary);
	vec_foreach(in_slice, &totals->entries) {
		struct window_entry *entry = window_entry_for(pass, in_slice->key);

		amount_add(pass->of_baseline ? &entry->before : &entry->now, &in_slice->amount);
		for (size_t i = pass->trend_from; i < pass->trend_to; i++)
			entry->trend[i] += pass->trend_factors[i] * (float)in_slice->amount.weight;
	}
}

static void aggregate_span(struct pass *pass, struct span span)
{
	size_t cells = round_to_slices(pass->snapshot, span, pass->summary);
	uint64_t length = span_length(pass->summary->span) - pass->summary->unrecorded;
	const struct conditions *conditions =
		&pass->totals_cache->filter.namer->profile->conditions;
	bool subsamples = pass->query->quick && !pass->query->stretches &&
			  !pass->query->by_longest && cells > MOST_EXACT_CELLS && length;

	if (query_is_of_waits(pass->query)) {
		pass->summary->unwatched = conditions_unwatched(conditions, pass->summary->span);
		pass->summary->unknown = conditions_lost(conditions, pass->summary->span);
	}
	vec_foreach(slice, &pass->snapshot->slices) {
		if (!slice_is_within(slice, span))
			continue;
		spread_over_trend(pass, slice->span);
		aggregate_slice(pass, slice,
				subsamples ? 1 + SUBSAMPLE_SIZE * span_length(slice->span) / length
					   : 0);
		namer_yield(pass->totals_cache->filter.namer);
	}
}

static void choose_base(const struct query *query, struct summary *summary)
{
	bool of_matched =
		rows_count_callers(query) || query_is_of_waits(query) || query->last_frames;

	summary->base_weight = !query->relative ? summary->all.weight
			       : of_matched     ? summary->matched.weight
						: summary->shown.weight;
}

void aggregate(struct totals_cache *totals_cache, window_entry_vec *entries, struct result *result)
{
	const struct query *query = totals_cache->filter.query;
	struct pass pass = { totals_cache,
			     totals_cache->filter.namer->snapshot,
			     query,
			     entries,
			     &result->baseline,
			     .of_baseline = true };

	/* The baseline goes first, because a row takes its labels from the last of its entries. */
	result->compared = span_length(query->baseline) || query->against_reference;
	if (span_length(query->baseline)) {
		aggregate_span(&pass, query->baseline);
	} else if (query->against_reference) {
		result->baseline.span = pass.snapshot->reference->span;
		aggregate_slice(&pass, pass.snapshot->reference, 0);
	}
	pass.summary = &result->window;
	pass.of_baseline = false;
	if (query->trends)
		result->trend_length = pass.trend_length =
			choose_trend_length(pass.snapshot, query->window);
	aggregate_span(&pass, query->window);
	choose_base(query, &result->baseline);
	choose_base(query, &result->window);
}
