#include "query/traces.h"

#include "api/wait_keys.h"
#include "query/aggregate.h"
#include "query/describe.h"

enum {
	TRACES_PER_YIELD = 1024
};

/* One frame of a stored stack. */
struct step {
	uint32_t location, caller;
	struct treatment treatment;
};

struct tracer {
	struct filter_cache *cache;
	struct result *result;
	struct u64map mapping_of_dso; /* an index plus one */
	struct u64map copies;         /* of strings, by their hash */
	struct u64map sites;          /* by function and location: an index plus one */
	VEC(uint32_t) functions;      /* of the frames, which are named last */
	VEC(struct step) stack;       /* of the present trace, from its leaf */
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

static void add_frame(struct tracer *tracer, uint32_t function, const char *file, int line)
{
	vec_push(&tracer->result->traces.frames, { NULL, copy_string(tracer, file), line });
	vec_push(&tracer->functions, function);
}

static void add_frames(struct tracer *tracer, uint32_t location, uint32_t function,
		       const struct source_position *position)
{
	const uint32_t *inlined = position ? namer_inlined(tracer->cache->namer, location) : NULL;
	const char *file = position ? position->file : NULL;
	int line = position ? position->line : 0;
	size_t depth = 0;

	while (inlined && inlined[depth] && depth < position->inlined.count)
		depth++;
	while (depth-- > 0) {
		add_frame(tracer, inlined[depth], file, line);
		file = position->inlined.items[depth].file;
		line = position->inlined.items[depth].line;
	}
	add_frame(tracer, function, file, line);
}

static bool wants_lines(const struct tracer *tracer, const struct dso *dso, uint32_t id)
{
	struct namer *namer = tracer->cache->namer;
	const struct function *function = namer_at(namer, namer_function(namer, id));

	return function->key.script || (dso && tracer->cache->query->inlines &&
					!dso_lines_are_costly(dso) && !function->shared);
}

/* `id` is the function's location, or 0 if it only stands for other frames. */
static uint32_t site_of(struct tracer *tracer, uint32_t function, uint32_t id)
{
	struct namer *namer = tracer->cache->namer;
	struct traces *traces = &tracer->result->traces;
	uint64_t key = (uint64_t)function << 32 | id, known = u64map_get(&tracer->sites, key);

	if (known)
		return (uint32_t)known - 1;
	struct location location =
		id ? namer_location(namer, id) : namer_at(namer, function)->location;
	struct dso *dso = dso_set_find(namer->dsos, location.dso);
	struct trace_site site = { .first_frame = traces->frames.count };

	if (dso) {
		site.mapping = mapping_of(tracer, dso);
		site.offset = dso_public_offset(dso, location.offset);
	}
	add_frames(tracer, id, function,
		   id && wants_lines(tracer, dso, id)
			   ? namer_position(namer, dso, location.offset, &(bool){ false })
			   : NULL);
	site.frame_count = traces->frames.count - site.first_frame;
	vec_push(&traces->sites, site);
	u64map_set(&tracer->sites, key, traces->sites.count);
	return (uint32_t)traces->sites.count - 1;
}

/* Of the frames so far, which are inside the scheduler, only a label is part of the wait. */
static void drop_tracers_frames(struct tracer *tracer)
{
	tracer->stack.count =
		tracer->stack.count &&
		!namer_location(tracer->cache->namer, tracer->stack.items->location).dso;
}

static void read_stack(struct tracer *tracer, const struct cell_key *cell)
{
	struct namer *namer = tracer->cache->namer;

	tracer->stack.count = 0;
	for (struct stack_node node = { cell->callers, cell->leaf };;
	     node = *(const struct stack_node *)interner_at(&namer->profile->stacks, node.parent)) {
		if (query_is_of_waits(tracer->cache->query) &&
		    namer_at(namer, namer_function(namer, node.location))->is_scheduler)
			drop_tracers_frames(tracer);
		vec_push(&tracer->stack, { node.location, namer_innermost(namer, node.parent) });
		if (!node.parent)
			return;
	}
}

/* The leaf stays if nothing outside it does. */
static void decide_treatments(struct tracer *tracer)
{
	struct namer *namer = tracer->cache->namer;
	enum owner owner = OWNER_NONE;
	bool is_empty = true;

	for (size_t at = tracer->stack.count; at--;) {
		struct step *step = &tracer->stack.items[at];

		step->treatment = frame_treatment(namer, tracer->cache->query, owner,
						  step->location, step->caller);
		if (step->treatment.is_hidden && !step->treatment.label)
			continue;
		owner = owner_inside(owner, namer_at(namer, namer_function(namer, step->location)));
		is_empty = false;
	}
	if (is_empty)
		tracer->stack.items[0].treatment.is_hidden = false;
}

static void add_step(struct tracer *tracer, uint32_t function, uint32_t location)
{
	vec_push(&tracer->result->traces.steps, site_of(tracer, function, location));
}

static void add_steps(struct tracer *tracer, const struct cell_key *cell)
{
	struct namer *namer = tracer->cache->namer;
	bool is_continued = false; /* by the frame before, which stands for both */

	read_stack(tracer, cell);
	if (namer->has_runtime_frames)
		decide_treatments(tracer);
	vec_foreach(step, &tracer->stack) {
		if (step->treatment.stand_in)
			add_step(tracer, step->treatment.stand_in, 0);
		else if (!step->treatment.is_hidden && !is_continued)
			add_step(tracer, namer_called(namer, step->location, step->caller),
				 step->location);
		if (step->treatment.label)
			add_step(tracer, step->treatment.label, 0);
		is_continued = !step->treatment.is_hidden &&
			       namer_continues(namer, step->location, step->caller);
	}
}

static void describe_wait(struct tracer *tracer, const struct cell_key *cell, struct trace *trace)
{
	struct namer *namer = tracer->cache->namer;
	struct facts facts = { .resource = "", .waker.name = "" };

	if (trace->state) {
		describe_context(namer, cell->context, FACTS_OF_WAIT, &facts);
		describe_cause(namer, wait_cause_of(namer->causes, cell), &facts);
	}
	trace->reason = trace->state ? wait_reason_name(facts.reason) : "";
	trace->resource = copy_string(tracer, facts.resource);
	trace->waker = copy_string(tracer, facts.waker.name);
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

	describe_wait(tracer, &cell->key, &trace);
	add_steps(tracer, &cell->key);
	trace.depth = traces->steps.count - trace.first_step;
	vec_push(&traces->all, trace);
}

void traces_fill(struct filter_cache *cache, struct result *result)
{
	struct tracer tracer = { cache, result };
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
					   .weight = cell->weight });
	}
	cells_combine(&cells);
	vec_foreach(cell, &cells) {
		if ((cell - cells.items) % TRACES_PER_YIELD == 0)
			namer_yield(cache->namer);
		add_trace(&tracer, cell);
	}
	for (size_t i = 0; i < tracer.functions.count; i++)
		result->traces.frames.items[i].function =
			copy_string(&tracer, namer_symbol(cache->namer, tracer.functions.items[i]));
	vec_free(&cells);
	vec_free(&tracer.functions);
	vec_free(&tracer.stack);
	u64map_deinit(&tracer.sites);
	u64map_deinit(&tracer.mapping_of_dso);
	u64map_deinit(&tracer.copies);
}
