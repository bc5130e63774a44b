#include "query/filter_cache.h"

#include "query/describe.h"

#include <assert.h>

uint64_t query_selection_hash(const struct query *query)
{
	struct sort_keys searched = filter_searched_keys(&query->filter, &query->keys);
	const uint64_t parts[] = { filter_hash(&query->filter),
				   hash_bytes(searched.keys,
					      searched.count * sizeof *searched.keys),
				   query->measure,
				   query->event,
				   (uintptr_t)query->last_frames,
				   query->frames,
				   query->inlines,
				   query->by_any_frame,
				   query->sums_any_frame };

	return hash_bytes(parts, sizeof parts);
}

bool filter_cache_begin(struct filter_cache *cache, struct namer *namer, const struct query *query,
			enum path_depth depth)
{
	const struct profile *profile = namer->profile;

	cache->namer = namer;
	cache->query = query;
	cache->stacks = depth != PATH_OF_LEAVES || query_is_of_waits(query) || query->last_frames ||
			query->sums_any_frame || query->by_any_frame;
	cache->finds_inlined = query_finds_inlined(query);
	cache->inlines = cache->finds_inlined || (depth == PATH_OF_INLINES && query->inlines);
	cache->searched = filter_searched_keys(&query->filter, &query->keys);
	cache->tested = filter_groups(&query->filter) | sort_keys_groups(&cache->searched);
	unsigned groups = cache->tested | sort_keys_groups(&query->keys);

	cache->lines = groups & FACTS_OF_LINE;
	cache->tiers = groups & FACTS_OF_TIER || query->shape == SHAPE_STACKS;
	cache->tells_code = groups & FACTS_OF_CODE;
	cache->reads_causes = groups & FACTS_OF_CAUSE ||
			      (query_is_of_waits(query) && query->filter.hide_idle_waits);

	const uint64_t inputs[] = { query_selection_hash(query),
				    cache->stacks,
				    cache->inlines,
				    cache->lines,
				    cache->tiers,
				    cache->tells_code,
				    cache->reads_causes,
				    profile->generation,
				    namer->dsos->names_version };
	uint64_t signature = hash_bytes(inputs, sizeof inputs) | 1;
	bool holds = cache->signature == signature;

	if (!holds) {
		filter_cache_deinit(cache);
		cache->paths = INTERNER_OF(struct path);
		cache->signature = signature;
	}
	vec_extend(&cache->path_of_stack, cache->stacks ? profile->stacks.limit : 1);
	vec_extend(&cache->path_of_leaf, profile->locations.limit);
	vec_extend(&cache->leaf_flags, profile->locations.limit);
	vec_extend(&cache->context_flags, profile->contexts.limit);
	return holds;
}

void filter_cache_deinit(struct filter_cache *cache)
{
	interner_clear(&cache->paths);
	vec_free(&cache->path_of_stack);
	vec_free(&cache->path_of_leaf);
	vec_free(&cache->context_flags);
	vec_free(&cache->leaf_flags);
	vec_free(&cache->function_flags);
	vec_free(&cache->cpu_flags);
	vec_free(&cache->cause_flags);
	cache->signature = 0;
}

/* Returns the flags that say whether those groups of the facts pass and have the filter's text. */
static uint8_t test_facts(const struct filter_cache *cache, unsigned groups,
			  const struct facts *facts)
{
	const struct filter *filter = &cache->query->filter;
	/* A search for a DSO should not list all that is inlined in it. */
	const struct sort_keys only_name = { { KEY_SYMBOL },
					     sort_keys_have(&cache->searched, KEY_SYMBOL) };
	const struct sort_keys *searched = facts->inlined ? &only_name : &cache->searched;

	return (filter_admits(filter, groups, facts, cache->query->measure) ? TEST_PASSES : 0) |
	       (filter_finds_text(filter, searched, groups, facts) ? TEST_HAS_TEXT : 0);
}

static uint8_t test_context(const struct filter_cache *cache, uint32_t id)
{
	struct facts facts = { 0 };

	describe_context(cache->namer, id, cache->tested, &facts);
	return TEST_DONE |
	       (cache->tested & FACTS_OF_CONTEXT ? test_facts(cache, FACTS_OF_CONTEXT, &facts)
						 : TEST_PASSES) |
	       (facts.tid || cache->query->filter.show_idle ? 0 : TEST_IDLE) |
	       (facts.machine ? TEST_GUEST : 0);
}

bool filter_cache_test_cpu(struct filter_cache *cache, uint32_t cpu)
{
	vec_extend(&cache->cpu_flags, (size_t)cpu + 1);
	uint8_t *flags = &cache->cpu_flags.items[cpu];

	if (!*flags)
		*flags = TEST_DONE | test_facts(cache, FACTS_OF_CPU, &(struct facts){ .cpu = cpu });
	return *flags & TEST_PASSES;
}

static uint8_t test_cause(struct filter_cache *cache, uint32_t id)
{
	vec_extend(&cache->cause_flags, (size_t)id + 1);
	uint8_t *flags = &cache->cause_flags.items[id];
	struct facts facts = { 0 };

	if (*flags)
		return *flags;
	describe_cause(cache->namer, id, &facts);
	return *flags = TEST_DONE | test_facts(cache, FACTS_OF_CAUSE, &facts) |
			(facts.is_idle && cache->query->filter.hide_idle_waits ? TEST_IDLE : 0);
}

static bool is_hidden(const struct filter *filter, const struct function *function)
{
	return function->key.kind == CODE_KERNEL
		       ? filter->hide_kernel
		       : filter->hide_user && function->key.kind != CODE_LABEL;
}

static uint8_t test_names(const struct filter_cache *cache, uint32_t id)
{
	uint8_t without_text = cache->query->filter.text ? 0 : TEST_HAS_TEXT;
	struct facts facts = { 0 };

	if (!(cache->tested & FACTS_OF_CODE))
		return TEST_PASSES | without_text;
	describe_function(cache->namer, id, &facts);
	return test_facts(cache, FACTS_OF_CODE, &facts) | without_text;
}

static bool is_last_frame(const struct filter_cache *cache, const struct function *function)
{
	auto_free char *names =
		xasprintf("%s%s", namer_text(cache->namer, function->key.other_symbols),
			  namer_text(cache->namer, function->key.symbol));

	for (char *rest = names, *name; (name = strsep(&rest, "\n"));)
		if (regexec(cache->query->last_frames, name, 0, NULL, 0) == 0)
			return true;
	return false;
}

static uint8_t test_function(struct filter_cache *cache, uint32_t id)
{
	const struct filter *filter = &cache->query->filter;

	vec_extend(&cache->function_flags, (size_t)id + 1);
	uint8_t *flags = &cache->function_flags.items[id];

	if (*flags)
		return *flags;
	const struct function *function = namer_at(cache->namer, id);
	bool is_kernel = function->key.kind == CODE_KERNEL;

	*flags = TEST_DONE | test_names(cache, id);
	*flags |= (is_kernel ? TEST_KERNEL : 0) | (is_hidden(filter, function) ? TEST_HIDDEN : 0);
	if ((filter->kernel_only && !is_kernel) || *flags & TEST_HIDDEN)
		*flags &= ~TEST_PASSES;
	if (cache->query->last_frames && is_last_frame(cache, function))
		*flags |= TEST_LAST_FRAME;
	/* The idle task also handles interrupts, which is real work, so the function decides. */
	if (function->idle || (is_kernel && function->unknown))
		*flags |= TEST_IDLE;
	return *flags;
}

static bool flags_pass(uint8_t flags, bool task_has_text)
{
	return flags & TEST_PASSES && (flags & TEST_HAS_TEXT || task_has_text);
}

bool filter_cache_passes(struct filter_cache *cache, uint32_t function, bool task_has_text)
{
	return flags_pass(test_function(cache, function), task_has_text);
}

static bool is_user_code(enum code_kind kind)
{
	return kind != CODE_KERNEL && kind != CODE_LABEL;
}

/*
 * Returns the function that gets the Self time of a stack that ends in `id`. An inlined function's
 * goes to its host. A wait always ends in the scheduler, so it goes to the last user function.
 */
static uint32_t own_function(const struct filter_cache *cache, const struct path *parent,
			     uint32_t id)
{
	const struct function *function = namer_at(cache->namer, id);

	if (!parent)
		return id;
	enum code_kind parents_kind = namer_at(cache->namer, parent->self)->key.kind;
	bool leaves_user_code = is_user_code(parents_kind) && !is_user_code(function->key.kind);

	return function->key.inlined || (query_is_of_waits(cache->query) && leaves_user_code)
		       ? parent->self
		       : id;
}

static bool has_inlined_match(struct filter_cache *cache, const struct path *parent,
			      const struct path *path)
{
	const struct function *function = namer_at(cache->namer, path->key.function);

	if (!cache->finds_inlined || !parent || path->self == path->key.function)
		return false;
	return parent->has_inlined_match ||
	       (is_inlined_into(function, namer_at(cache->namer, path->self)) &&
		filter_cache_passes(cache, path->key.function, false));
}

static uint32_t add_path(struct filter_cache *cache, uint32_t parent_id, uint32_t function)
{
	struct path path = { .key = { parent_id, function } };
	uint32_t id = interner_find(&cache->paths, &path.key, sizeof path.key);

	if (id)
		return id;
	const struct path *parent = parent_id ? filter_cache_path(cache, parent_id) : NULL;
	const struct function *named = namer_at(cache->namer, function);

	if (parent &&
	    (parent->is_last || (parent->is_in_scheduler && named->key.kind == CODE_KERNEL)))
		return parent_id;
	path.is_in_scheduler = named->is_scheduler && query_is_of_waits(cache->query);
	path.is_last = test_function(cache, function) & TEST_LAST_FRAME;
	path.self = own_function(cache, parent, function);
	path.owner =
		owner_inside(parent ? parent->owner : OWNER_NONE, namer_at(cache->namer, function));
	path.self_flags = test_function(cache, path.self);
	path.has_match =
		(parent && parent->has_match) || filter_cache_passes(cache, function, false);
	path.has_inlined_match = has_inlined_match(cache, parent, &path);
	id = interner_add(&cache->paths, &path.key, sizeof path.key);
	assert(id > parent_id);
	*(struct path *)interner_at(&cache->paths, id) = path;
	return id;
}

/* A location's function, told apart as finely as the query needs. */
static inline uint32_t function_at(const struct filter_cache *cache, uint32_t location,
				   uint32_t caller)
{
	struct namer *namer = cache->namer;
	uint32_t function =
		cache->lines ? namer_line(namer, location) : namer_called(namer, location, caller);

	return cache->tiers ? namer_tier(namer, location, function) : function;
}

/* Adds the function of a frame, unless the caller's frame already stands for that call. */
static uint32_t add_frame(struct filter_cache *cache, uint32_t path, uint32_t location,
			  uint32_t caller)
{
	struct namer *namer = cache->namer;

	if (path && !cache->lines && namer_is_outlined(namer, location)) {
		struct path_key last = filter_cache_path(cache, path)->key;

		if (namer_continues(namer, location, caller))
			return path;
		if (namer_continues_inlined(namer, location, last.function))
			path = last.parent;
	}
	return add_path(cache, path, function_at(cache, location, caller));
}

static uint32_t add_frame_and_inlined(struct filter_cache *cache, uint32_t path, uint32_t location,
				      uint32_t caller)
{
	path = add_frame(cache, path, location, caller);
	if (cache->inlines)
		for (const uint32_t *function = namer_inlined(cache->namer, location); *function;
		     function++)
			path = add_path(cache, path, *function);
	return path;
}

/* `caller` is the location in the frame before, or 0. The path stays 0 if the frame is hidden. */
static uint32_t extend_path(struct filter_cache *cache, uint32_t path, uint32_t location,
			    uint32_t caller)
{
	enum owner owner = path ? filter_cache_path(cache, path)->owner : OWNER_NONE;
	struct treatment treatment =
		frame_treatment(cache->namer, cache->query, owner, location, caller);

	if (treatment.label)
		path = add_path(cache, path, treatment.label);
	if (treatment.is_hidden)
		return path;
	if (treatment.stand_in)
		return add_path(cache, path, treatment.stand_in);
	return add_frame_and_inlined(cache, path, location, caller);
}

static uint32_t path_of_stack(struct filter_cache *cache, uint32_t stack)
{
	if (stack && !cache->path_of_stack.items[stack]) {
		const struct stack_node *node = interner_at(&cache->namer->profile->stacks, stack);

		cache->path_of_stack.items[stack] =
			extend_path(cache, path_of_stack(cache, node->parent), node->location,
				    namer_innermost(cache->namer, node->parent));
	}
	return cache->path_of_stack.items[stack];
}

/* A leaf stays if nothing outside it does. */
static inline uint32_t path_of_whole_stack(struct filter_cache *cache, const struct cell_key *cell)
{
	uint32_t path = extend_path(cache, path_of_stack(cache, cell->callers), cell->leaf,
				    namer_innermost(cache->namer, cell->callers));

	return path ? path : add_frame(cache, 0, cell->leaf, 0);
}

/* For a query that reads no stacks otherwise. */
static uint32_t path_of_folded_leaf(struct filter_cache *cache, const struct cell_key *cell)
{
	vec_extend(&cache->path_of_stack, cache->namer->profile->stacks.limit);
	return add_path(cache, 0, filter_cache_path(cache, path_of_whole_stack(cache, cell))->self);
}

static uint32_t path_of_cell(struct filter_cache *cache, const struct cell_key *cell)
{
	struct namer *namer = cache->namer;

	if (cache->stacks && cell->callers)
		return path_of_whole_stack(cache, cell);
	if (cache->path_of_leaf.items[cell->leaf])
		return cache->path_of_leaf.items[cell->leaf];
	if (cache->stacks)
		return cache->path_of_leaf.items[cell->leaf] = path_of_whole_stack(cache, cell);
	if (cache->tells_code && location_may_fold(namer, cache->query, cell->leaf))
		return path_of_folded_leaf(cache, cell);
	if (namer_at(namer, namer_function(namer, cell->leaf))->shared)
		return add_frame(cache, 0, cell->leaf, namer_innermost(namer, cell->callers));
	return cache->path_of_leaf.items[cell->leaf] =
		       add_frame_and_inlined(cache, 0, cell->leaf, 0);
}

uint32_t filter_cache_own_function(struct filter_cache *cache, const struct cell_key *cell)
{
	return filter_cache_path(cache, path_of_cell(cache, cell))->self;
}

static bool inlined_function_passes(struct filter_cache *cache, uint32_t location)
{
	for (const uint32_t *function = namer_inlined(cache->namer, location); *function;
	     function++)
		if (filter_cache_passes(cache, *function, false))
			return true;
	return false;
}

/* Shared code may pass under the name that its caller gives it, and folded code as its caller. */
static uint8_t test_leaf(struct filter_cache *cache, uint32_t location)
{
	if (cache->tested & FACTS_OF_CODE &&
	    location_may_fold(cache->namer, cache->query, location))
		return TEST_DONE | TEST_PASSES | TEST_HAS_TEXT;
	uint32_t function = function_at(cache, location, 0);
	bool may_pass = namer_at(cache->namer, function)->shared ||
			(cache->finds_inlined && inlined_function_passes(cache, location));

	return test_function(cache, function) | (may_pass ? TEST_PASSES | TEST_HAS_TEXT : 0);
}

void filter_cache_test_cell(struct filter_cache *cache, const struct cell_key *cell)
{
	if (!cache->context_flags.items[cell->context])
		cache->context_flags.items[cell->context] = test_context(cache, cell->context);
	if (!cache->leaf_flags.items[cell->leaf])
		cache->leaf_flags.items[cell->leaf] = test_leaf(cache, cell->leaf);
}

static bool any_frame_passes(struct filter_cache *cache, uint32_t id, bool task_has_text)
{
	if (!task_has_text)
		return filter_cache_path(cache, id)->has_match;
	while (id && !filter_cache_passes(cache, filter_cache_path(cache, id)->key.function, true))
		id = filter_cache_path(cache, id)->key.parent;
	return id;
}

bool filter_cache_admits_task(struct filter_cache *cache, const struct cell_key *cell)
{
	filter_cache_test_cell(cache, cell);
	return cache->context_flags.items[cell->context] & TEST_PASSES &&
	       filter_cache_admits_cpu(cache, cell->cpu);
}

bool filter_cache_hides_wait(struct filter_cache *cache, const struct cell_key *cell)
{
	return query_is_of_waits(cache->query) && cache->query->filter.hide_idle_waits &&
	       test_cause(cache, wait_cause_of(cache->namer->causes, cell)) & TEST_IDLE;
}

struct cell_match filter_cache_match(struct filter_cache *cache, const struct cell_key *cell)
{
	enum match at_most = filter_cache_best_match(cache, cell);

	if (at_most < MATCH_BY_CALLER)
		return (struct cell_match){ at_most };

	uint32_t cause = cache->reads_causes ? wait_cause_of(cache->namer->causes, cell) : 0;
	uint8_t of_cause = cause ? test_cause(cache, cause) : TEST_PASSES;

	if (!(of_cause & TEST_PASSES))
		return (struct cell_match){ MATCH_NONE };
	uint32_t path = path_of_cell(cache, cell);
	uint8_t task = cache->context_flags.items[cell->context],
		self = filter_cache_path(cache, path)->self_flags;
	struct cell_match outcome = { MATCH_NONE,
				      path,
				      cause,
				      (task | of_cause) & TEST_HAS_TEXT,
				      task & TEST_GUEST,
				      self & TEST_KERNEL };

	if (flags_pass(self, outcome.task_has_text) ||
	    filter_cache_path(cache, path)->has_inlined_match)
		outcome.match = MATCH_BY_SELF;
	else if (!(self & TEST_HIDDEN) && any_frame_passes(cache, path, outcome.task_has_text))
		outcome.match = cache->query->by_any_frame ? MATCH_BY_SELF : MATCH_BY_CALLER;
	if (outcome.match != MATCH_NONE && of_cause & TEST_IDLE)
		outcome.match = MATCH_IDLE;
	return outcome;
}
