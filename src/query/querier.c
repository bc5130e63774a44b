#include "query/querier.h"

#include "dso/dso_advice.h"
#include "dso/dso_load.h"
#include "query/advice.h"
#include "query/rows.h"
#include "query/traces.h"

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
	advise(cache, &entries, result);
	if (query->traces)
		traces_fill(cache, result);
	if (query->listing.mode)
		listing_fill(&querier->listing, cache, result);
	vec_free(&entries);
	totals_cache_end(&querier->totals_cache);
}

struct result *querier_answer(struct querier *querier, const struct query *query,
			      const struct event_info *event)
{
	struct namer *namer = &querier->namer;
	struct result *result = xcalloc(1, sizeof *result);

	result->event = *event;
	vec_foreach(notice, &namer->dsos->notices->list)
		vec_push(&result->notices,
			 xstrdup(query->untranslated ? notice->untranslated : notice->text));
	namer_begin(namer);
	if (query->timeline)
		timeline_fill(&querier->timeline, namer, query, result);
	find_rows(querier, query, result);
	result->incomplete |= namer->waiting;
	namer_end(namer);
	return result;
}

void querier_details(struct querier *querier, struct location location, struct details *details)
{
	struct dso_set *dsos = querier->namer.dsos;
	struct dso *dso = dso_set_find(dsos, (uint32_t)location.dso);

	*details = (struct details){ 0 };
	if (!dso)
		return;
	const struct source_position *place =
		dso_place_at(dso, location.offset, &details->incomplete);

	dso_load_places(dsos, dso);
	details->path = xstrdup(dso->file.path);
	details->names_from = dso_describe_names(dsos, dso);
	if (dso->build_id.size)
		details->build_id = xstrdup(build_id_format(&dso->build_id).text);
	if (place && place->file)
		details->source = xasprintf("%s:%d", place->file, place->line);
	if (dso_name_at(dso, location.offset).naming != NAME_FOUND)
		details->advice = dso_advise(dsos, dso);
}
