#include "query/traces.h"

#include "query/aggregate.h"

enum {
	TRACES_PER_YIELD = 1024
};

struct tracer {
	struct filter_cache *cache;
	struct result *result;
	struct u64map mapping_of_dso; /* an index plus one */
	struct u64map copies;         /* of strings, by their hash */
	uint32_t *site_of_location;   /* an index plus one */
};

static const char *copy_string(struct tracer *tracer, const char *text)
{
	const char *copy = text ? u64map_get_pointer(&tracer->copies, hash_string(text)) : "";

	if (copy && (!text || strcmp(copy, text) == 0))
		return copy;
	copy = arena_string(&tracer->result->strings, text);
	u64map_set_pointer(&tracer->copies, hash_string(text), (void *)copy);
	return copy;
}

static size_t mapping_of(struct tracer *tracer, const struct dso *dso)
{
	struct traces *traces = &tracer->result->traces;

	if (!u64map_get(&tracer->mapping_of_dso, dso_id(dso))) {
		vec_push(&traces->mappings,
			 { copy_string(tracer, dso_path(dso)),
			   copy_string(tracer, build_id_format(dso_build_id(dso)).text) });
		u64map_set(&tracer->mapping_of_dso, dso_id(dso), traces->mappings.count);
	}
	return u64map_get(&tracer->mapping_of_dso, dso_id(dso));
}

static void add_frames(struct tracer *tracer, const struct source_position *position,
		       const char *function)
{
	struct traces *traces = &tracer->result->traces;
	const char *file = position ? position->file : NULL;
	int line = position ? position->line : 0;

	for (size_t i = position ? position->inlined.count : 0; i-- > 0;) {
		const struct inlined_call *call = &position->inlined.items[i];

		vec_push(&traces->frames,
			 { copy_string(tracer, call->function), copy_string(tracer, file), line });
		file = call->file;
		line = call->line;
	}
	vec_push(&traces->frames,
		 { copy_string(tracer, function), copy_string(tracer, file), line });
}

static uint32_t site_of(struct tracer *tracer, uint32_t id)
{
	struct namer *namer = tracer->cache->namer;
	struct traces *traces = &tracer->result->traces;

	if (tracer->site_of_location[id])
		return tracer->site_of_location[id] - 1;
	struct location location = namer_location(namer, id);
	struct dso *dso = dso_set_find(namer->dsos, location.dso);
	uint32_t symbol = namer_at(namer, namer_function(namer, id))->key.symbol;
	bool wants_lines = dso && tracer->cache->query->inlines && !dso_lines_are_costly(dso);
	struct trace_site site = { .first_frame = traces->frames.count };

	if (dso) {
		site.mapping = mapping_of(tracer, dso);
		site.offset = dso_public_offset(dso, location.offset);
	}
	add_frames(tracer,
		   wants_lines ? namer_position(namer, dso, location.offset, &(bool){ false })
			       : NULL,
		   namer_text(namer, symbol));
	site.frame_count = traces->frames.count - site.first_frame;
	vec_push(&traces->sites, site);
	tracer->site_of_location[id] = (uint32_t)traces->sites.count;
	return tracer->site_of_location[id] - 1;
}

static void add_trace(struct tracer *tracer, const struct cell *cell)
{
	const struct profile *profile = tracer->cache->namer->profile;
	const struct context *context = interner_at(&profile->contexts, cell->key.context);
	struct traces *traces = &tracer->result->traces;
	struct trace trace = {
		.amount = cell_amount(cell),
		.first_step = traces->steps.count,
		.process_name =
			copy_string(tracer, strpool_text(&profile->strings, context->process_name)),
		.comm = copy_string(tracer, strpool_text(&profile->strings, context->comm)),
		.cgroup = copy_string(tracer, strpool_text(&profile->strings, context->cgroup)),
		.pid = context->pid,
		.tid = context->tid,
		.state = context->state,
	};

	vec_push(&traces->steps, site_of(tracer, cell->key.leaf));
	for (uint32_t id = cell->key.callers; id;) {
		const struct stack_node *node = interner_at(&profile->stacks, id);

		vec_push(&traces->steps, site_of(tracer, node->location));
		id = node->parent;
	}
	trace.depth = traces->steps.count - trace.first_step;
	vec_push(&traces->all, trace);
}

void traces_fill(struct filter_cache *cache, struct result *result)
{
	const struct profile *profile = cache->namer->profile;
	auto_free uint32_t *site_of_location = xcalloc(profile->locations.limit, sizeof(uint32_t));
	struct tracer tracer = { cache, result, .site_of_location = site_of_location };
	cell_vec cells = { 0 };

	vec_foreach(slice, &cache->namer->snapshot->slices) {

		if (!slice_is_within(slice, result->window.span))
			continue;
		namer_yield(cache->namer);
		vec_foreach(cell, &slice->cells[cache->query->measure])
			if (query_counts_cell(cache->query, cell) &&
			    filter_cache_match(cache, &cell->key).match >= MATCH_BY_CALLER)
				vec_push(&cells,
					 { { cell->key.context, cell->key.callers, cell->key.leaf },
					   cell->count,
					   cell->weight });
	}
	cells_combine(&cells);
	vec_foreach(cell, &cells) {
		if ((cell - cells.items) % TRACES_PER_YIELD == 0)
			namer_yield(cache->namer);
		add_trace(&tracer, cell);
	}
	vec_free(&cells);
	u64map_deinit(&tracer.mapping_of_dso);
	u64map_deinit(&tracer.copies);
}
