#include "query/querier.h"

#include "query/advice.h"
#include "query/filter_hints.h"
#include "query/rows.h"
#include "query/traces.h"

#include <assert.h>

void querier_init(struct querier *querier, const struct profile *profile, struct dso_set *dsos)
{
	namer_init(&querier->namer, profile, dsos);
	timeline_cache_init(&querier->timeline);
}

void querier_deinit(struct querier *querier)
{
	namer_deinit(&querier->namer);
	totals_cache_deinit(&querier->totals_cache);
	timeline_cache_deinit(&querier->timeline);
	listing_cache_deinit(&querier->listing);
}

static void find_rows(struct querier *querier, const struct query *query, struct result *result)
{
	CLEANUP(interner_clear) struct interner nodes = INTERNER_OF(struct node);
	struct filter_cache *cache = &querier->totals_cache.filter;
	window_entry_vec entries = { 0 };

	totals_cache_begin(&querier->totals_cache, &querier->namer, query);
	aggregate(&querier->totals_cache, &entries, result);
	build_tree(cache, &entries, result, &nodes);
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

struct result *querier_answer(struct querier *querier, const struct query *query,
			      struct query_input input, struct needs *needs)
{
	struct namer *namer = &querier->namer;
	struct result *result = xcalloc(1, sizeof *result);

	result->event = *input.event;
	namer_begin(namer, input.snapshot, input.lock);
	if (query->timeline)
		timeline_fill(&querier->timeline, namer, query, result);
	find_rows(querier, query, result);
	result->incomplete |= namer->waiting;
	result->has_runtime_frames = namer->has_runtime_frames;
	assert(!needs->by_dso.count);
	*needs = namer->needs;
	namer->needs = (struct needs){ 0 };
	return result;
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
