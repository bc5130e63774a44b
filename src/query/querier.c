#include "query/querier.h"

#include "base/i18n.h"
#include "query/advice.h"
#include "query/exact_window.h"
#include "query/filter_hints.h"
#include "query/lanes.h"
#include "query/leaders.h"
#include "query/rows.h"
#include "query/stalls.h"
#include "query/stretches.h"
#include "query/traces.h"
#include "query/tree.h"
#include "query/wait_advice.h"

#include <assert.h>

void querier_init(struct querier *querier, const struct profile *profile, struct dso_set *dsos)
{
	namer_init(&querier->namer, profile, dsos);
	wait_causes_init(&querier->causes, &querier->namer);
	querier->namer.causes = &querier->causes;
	timeline_cache_init(&querier->timeline);
}

void querier_deinit(struct querier *querier)
{
	namer_deinit(&querier->namer);
	wait_causes_deinit(&querier->causes);
	totals_cache_deinit(&querier->totals_cache);
	timeline_cache_deinit(&querier->timeline);
	listing_cache_deinit(&querier->listing);
}

static void decide_on_stretches(const struct namer *namer, const struct query *query,
				bool has_intervals, struct result *result)
{
	result->has_stretches = query->stretches && namer->profile->settings.intervals_for &&
				(has_intervals || query_is_of_waits(query)) &&
				interval_log_is_exact(&namer->snapshot->intervals[query->measure],
						      result->window.span);
	result->has_longest =
		result->has_stretches || (query_is_of_waits(query) && !result->window.thinned);
}

static void find_rows(struct querier *querier, const struct query *query, bool has_intervals,
		      struct result *result)
{
	CLEANUP(interner_clear) struct interner nodes = INTERNER_OF(struct node);
	struct filter_cache *cache = &querier->totals_cache.filter;
	window_entry_vec entries = { 0 };
	membership_vec memberships = { 0 };

	totals_cache_begin(&querier->totals_cache, &querier->namer, query);
	aggregate(&querier->totals_cache, &entries, result);
	decide_on_stretches(&querier->namer, query, has_intervals, result);
	build_tree(cache, &entries, result, &nodes,
		   result->has_stretches || query->leaders ? &memberships : NULL);
	if (query->leaders)
		find_leaders(&querier->namer, &entries, &memberships, &nodes);
	if (result->has_stretches)
		measure_stretches(&querier->totals_cache, &entries, &memberships, &nodes, result);
	vec_free(&memberships);
	rows_from_nodes(cache, &nodes, result);
	hint_at_filters(cache, result);
	advise(cache, &entries, result);
	if (query->traces)
		traces_fill(cache, result);
	if (query->listing.mode)
		listing_fill(&querier->listing, cache, result);
	vec_free(&entries);
	totals_cache_end(&querier->totals_cache);
}

/* The rows then come from a snapshot of just one slice, if that can still be made. */
static void find_exact_rows(struct querier *querier, struct query query, bool has_intervals,
			    struct result *result)
{
	struct namer *namer = &querier->namer;
	const struct profile_snapshot *whole = namer->snapshot;
	struct profile_snapshot one = *whole;
	CLEANUP(slice_free_cells) struct slice slice = { 0 };

	query.with_running &= has_intervals && query_is_of_waits(&query);
	query.baseline = (struct span){ 0 };
	query.against_reference = false;
	if ((has_intervals || query_is_of_waits(&query)) &&
	    exact_slice_make(&slice, namer, &query)) {
		one.slices.items = &slice;
		one.slices.count = 1;
		namer->snapshot = &one;
		result->has_running = query.with_running;
		result->window.is_exact = query.exact_window;
	} else if (span_length(query.window) &&
		   query.window.from < vec_last(&whole->slices).span.to) {
		query.window = widen_to_slices(whole, query.window);
		result_add_headline(
			result,
			xstrdup(_(
				"The single samples of that time are no longer kept, so this shows whole slices.")));
	}
	find_rows(querier, &query, has_intervals, result);
	namer->snapshot = whole;
}

struct result *querier_answer(struct querier *querier, const struct query *query,
			      struct query_input input, struct needs *needs)
{
	struct namer *namer = &querier->namer;
	struct result *result = xcalloc(1, sizeof *result);
	bool has_intervals = event_has_intervals(input.sampled);

	result->event = *input.event;
	namer_begin(namer, input.snapshot, input.lock);
	wait_causes_begin(&querier->causes);
	if (query->timeline)
		timeline_fill(&querier->timeline, namer, query, result);
	if (query->exact_window || query->with_running)
		find_exact_rows(querier, *query, has_intervals, result);
	else
		find_rows(querier, query, has_intervals, result);
	if (query->lane_columns)
		lanes_fill(namer, query, input.sampled, result);
	if (query->stalls)
		stalls_fill(namer, query, result);
	if (query_is_of_waits(query))
		advise_on_waits(&namer->profile->conditions, result);
	advise_on_shortages(&namer->profile->conditions, result);
	wait_causes_end(&querier->causes);
	result->incomplete |= namer->waiting;
	result->has_runtime_frames = namer->has_runtime_frames;
	assert(!needs->by_dso.count);
	*needs = namer->needs;
	namer->needs = (struct needs){ 0 };
	return result;
}

void querier_fill_timeline(struct querier *querier, const struct query *query,
			   const struct profile_snapshot *snapshot, struct result *result)
{
	namer_begin(&querier->namer, snapshot, NULL);
	wait_causes_begin(&querier->causes);
	timeline_fill(&querier->timeline, &querier->namer, query, result);
	wait_causes_end(&querier->causes);
	needs_deinit(&querier->namer.needs);
}

void querier_details(struct querier *querier, struct location location, struct details *details,
		     struct needs *needs)
{
	struct dso *dso = dso_set_find(querier->namer.dsos, location.dso);

	*details = (struct details){ 0 };
	if (!dso)
		return;
	const struct source_position *position =
		dso_position_at(dso, location.offset, &details->incomplete);

	if (details->incomplete)
		u64map_set(&needs_of(needs, dso)->positions, location.offset, 1);
	details->path = xstrdup(dso_path(dso));
	details->names_from = dso_describe_names(dso);
	if (dso_build_id(dso)->size)
		details->build_id = xstrdup(build_id_format(dso_build_id(dso)).text);
	if (position && position->file)
		details->source = xasprintf("%s:%d", position->file, position->line);
	if (dso_name_at(dso, location.offset).naming != NAME_FOUND)
		details->advice = dso_advise(dso);
}
