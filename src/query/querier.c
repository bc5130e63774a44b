#include "query/querier.h"

#include "query/advice.h"
#include "query/rows.h"
#include "query/traces.h"
#include "symbol/dso_advice.h"
#include "symbol/dso_load.h"

void querier_init(struct querier *querier, const struct profile *profile, struct dso_set *dsos)
{
	namer_init(&querier->namer, profile, dsos);
	timeline_cache_init(&querier->timeline);
}

void querier_deinit(struct querier *querier)
{
	namer_deinit(&querier->namer);
	digester_deinit(&querier->digester);
	timeline_cache_deinit(&querier->timeline);
	listing_cache_deinit(&querier->listing);
}

static void find_rows(struct querier *querier, const struct query *query, struct result *result)
{
	CLEANUP(interner_clear) struct interner nodes = INTERNER_OF(struct node);
	struct sieve *sieve = &querier->digester.sieve;
	bundle_vec bundles = { 0 };

	digester_begin(&querier->digester, &querier->namer, query);
	gather(&querier->digester, &bundles, result);
	tally(sieve, &bundles, result, &nodes);
	rows_from_nodes(sieve, &nodes, result);
	advise(sieve, &bundles, result);
	if (query->traces)
		traces_fill(sieve, result);
	if (query->listing.mode)
		listing_fill(&querier->listing, sieve, result);
	vec_free(&bundles);
	digester_end(&querier->digester);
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
	const struct source_place *place = dso_place_at(dso, location.offset, &details->incomplete);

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

void details_deinit(struct details *details)
{
	free(details->path);
	free(details->build_id);
	free(details->names_from);
	free(details->source);
	free(details->advice);
}
