#include "query/filter_cache.h"

#include "base/text.h"

static uint64_t hash_names(uint64_t hash, const string_vec *names)
{
	for (size_t i = 0; names && i < names->count; i++)
		hash = hash_mix(hash, hash_string(names->items[i]));
	return hash_mix(hash, 1);
}

uint64_t filter_hash(const struct query *query)
{
	const struct filter *filter = &query->filter;
	const char *texts[] = {
		filter->comm, filter->cgroup,   filter->dso,         filter->symbol,
		filter->text, filter->data_dso, filter->data_symbol, filter->srcline
	};
	const uint64_t numbers[] = { query->measure,
				     query->event,
				     filter->thread,
				     filter->process,
				     filter->has_cpu,
				     filter->cpu,
				     filter->state,
				     filter->kernel_only,
				     filter->text_in_code,
				     filter->text_in_tasks,
				     filter->hide_kernel,
				     filter->hide_user,
				     filter->show_idle,
				     filter->has_machine,
				     (uint32_t)filter->machine,
				     (uintptr_t)query->last_frames };
	uint64_t hash = hash_bytes(numbers, sizeof numbers);

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		hash = hash_mix(hash, texts[i] ? hash_string(texts[i]) + 1 : 0);
	/* Text is looked for in these columns only where they are shown. */
	if (filter->text)
		hash = hash_mix(hash, sort_keys_tell_data(&query->keys) |
					      sort_keys_have(&query->keys, KEY_CGROUP) << 1 |
					      sort_keys_have(&query->keys, KEY_SRCLINE) << 2);
	return hash_names(hash_names(hash_names(hash, filter->comms), filter->dsos),
			  filter->symbols);
}

static bool selects_code(const struct filter *filter)
{
	return filter->dso || filter->symbol || filter->srcline || filter->text ||
	       (filter->dsos && filter->dsos->count) || (filter->symbols && filter->symbols->count);
}

bool filter_cache_begin(struct filter_cache *cache, struct namer *namer, const struct query *query,
			enum path_depth depth)
{
	const struct profile *profile = namer->profile;

	cache->namer = namer;
	cache->query = query;
	cache->stacks = depth != PATH_OF_LEAVES || query_is_of_waits(query) || query->last_frames;
	cache->inlines = depth == PATH_OF_INLINES && query->inlines;
	cache->lines = query->filter.srcline || sort_keys_have(&query->keys, KEY_SRCLINE);
	cache->selects_code = selects_code(&query->filter);

	const uint64_t grounds[] = { filter_hash(query),  cache->stacks,
				     cache->inlines,      cache->lines,
				     profile->generation, namer->dsos->names_version };
	uint64_t signature = hash_bytes(grounds, sizeof grounds) | 1;
	bool holds = cache->signature == signature;

	if (!holds) {
		filter_cache_deinit(cache);
		cache->paths = INTERNER_OF(struct path);
		cache->signature = signature;
	}
	vec_extend(&cache->path_of_stack, cache->stacks ? profile->stacks.limit : 1);
	vec_extend(&cache->path_of_leaf, profile->locations.limit);
	vec_extend(&cache->leaf_verdicts, profile->locations.limit);
	vec_extend(&cache->context_verdicts, profile->contexts.limit);
	return holds;
}

void filter_cache_deinit(struct filter_cache *cache)
{
	interner_clear(&cache->paths);
	vec_free(&cache->path_of_stack);
	vec_free(&cache->path_of_leaf);
	vec_free(&cache->context_verdicts);
	vec_free(&cache->leaf_verdicts);
	vec_free(&cache->function_verdicts);
	cache->signature = 0;
}

static bool is_allowed(const char *name, const char *one, const string_vec *some)
{
	if (one && !text_equal(name, one))
		return false;
	return !some || !some->count || string_vec_contains(some, name);
}

static bool data_passes(const struct filter_cache *cache, const struct context *context)
{
	const struct filter *filter = &cache->query->filter;

	if (!filter->data_dso)
		return true;
	struct function_key data = namer_data(cache->namer, context)->key;

	return is_allowed(namer_text(cache->namer, data.dso_name), filter->data_dso, NULL) &&
	       is_allowed(namer_text(cache->namer, data.symbol), filter->data_symbol, NULL);
}

static bool data_has_text(const struct filter_cache *cache, const struct context *context)
{
	if (!sort_keys_tell_data(&cache->query->keys))
		return false;
	struct function_key data = namer_data(cache->namer, context)->key;

	return text_matches(namer_text(cache->namer, data.dso_name), cache->query->filter.text) ||
	       text_matches(namer_text(cache->namer, data.symbol), cache->query->filter.text);
}

static bool task_has_text(const struct filter_cache *cache, const struct context *context)
{
	const struct strpool *strings = &cache->namer->profile->strings;
	const struct filter *filter = &cache->query->filter;
	char ids[32];

	if (!filter->text || !filter->text_in_tasks)
		return false;
	snprintf(ids, sizeof ids, "%d %d", context->pid, context->tid);
	return text_matches(strpool_text(strings, context->comm), filter->text) ||
	       text_matches(strpool_text(strings, context->process_name), filter->text) ||
	       strstr(ids, filter->text) || data_has_text(cache, context) ||
	       (sort_keys_have(&cache->query->keys, KEY_CGROUP) &&
		text_matches(strpool_text(strings, context->cgroup), filter->text));
}

static uint8_t judge_context(const struct filter_cache *cache, const struct context *context)
{
	const struct strpool *strings = &cache->namer->profile->strings;
	const struct filter *filter = &cache->query->filter;
	bool passes =
		(!filter->thread || filter->thread == context->thread) &&
		(!filter->process || filter->process == context->process) &&
		(!filter->has_machine || filter->machine == context->machine) &&
		data_passes(cache, context) &&
		(!filter->state || filter->state == context->state ||
		 !query_is_of_waits(cache->query)) &&
		is_allowed(strpool_text(strings, context->comm), filter->comm, filter->comms) &&
		is_allowed(strpool_text(strings, context->cgroup), filter->cgroup, NULL);

	return VERDICT_MADE | (passes ? VERDICT_PASSES : 0) |
	       (task_has_text(cache, context) ? VERDICT_HAS_TEXT : 0) |
	       (context->tid || filter->show_idle ? 0 : VERDICT_IDLE) |
	       (context->machine ? VERDICT_GUEST : 0);
}

static bool is_hidden(const struct filter *filter, const struct function *function)
{
	return function->key.kind == CODE_KERNEL
		       ? filter->hide_kernel
		       : filter->hide_user && function->key.kind != CODE_LABEL;
}

static uint8_t judge_names(const struct filter_cache *cache, const struct function *function)
{
	const struct filter *filter = &cache->query->filter;
	const char *dso = namer_text(cache->namer, function->key.dso_name);
	const char *symbol = namer_text(cache->namer, function->key.symbol);
	const char *srcline = namer_text(cache->namer, function->key.srcline);
	bool passes = is_allowed(dso, filter->dso, filter->dsos) &&
		      is_allowed(symbol, filter->symbol, filter->symbols) &&
		      is_allowed(srcline, filter->srcline, NULL);
	bool has_text = !filter->text ||
			(filter->text_in_code &&
			 (text_matches(symbol, filter->text) || text_matches(dso, filter->text) ||
			  text_matches(text_base_name(srcline), filter->text)));

	return (passes ? VERDICT_PASSES : 0) | (has_text ? VERDICT_HAS_TEXT : 0);
}

static uint8_t judge_function(struct filter_cache *cache, uint32_t id)
{
	const struct filter *filter = &cache->query->filter;

	vec_extend(&cache->function_verdicts, (size_t)id + 1);
	uint8_t *verdict = &cache->function_verdicts.items[id];

	if (*verdict)
		return *verdict;
	const struct function *function = namer_at(cache->namer, id);
	bool is_kernel = function->key.kind == CODE_KERNEL;

	*verdict = VERDICT_MADE | (cache->selects_code ? judge_names(cache, function)
						       : VERDICT_PASSES | VERDICT_HAS_TEXT);
	*verdict |= (is_kernel ? VERDICT_KERNEL : 0) |
		    (is_hidden(filter, function) ? VERDICT_HIDDEN : 0);
	if ((filter->kernel_only && !is_kernel) || *verdict & VERDICT_HIDDEN)
		*verdict &= ~VERDICT_PASSES;
	if (cache->query->last_frames &&
	    regexec(cache->query->last_frames, namer_text(cache->namer, function->key.symbol), 0,
		    NULL, 0) == 0)
		*verdict |= VERDICT_LAST_FRAME;
	/* The idle task also handles interrupts, which is work; so only its function tells. */
	if (function->idle || (is_kernel && function->unknown))
		*verdict |= VERDICT_IDLE;
	return *verdict;
}

static bool verdict_passes(uint8_t verdict, bool task_has_text)
{
	return verdict & VERDICT_PASSES && (verdict & VERDICT_HAS_TEXT || task_has_text);
}

bool filter_cache_passes(struct filter_cache *cache, uint32_t function, bool task_has_text)
{
	return verdict_passes(judge_function(cache, function), task_has_text);
}

/* A wait always ends in the scheduler, which says nothing. It counts for the last user function. */
static uint32_t own_function(const struct filter_cache *cache, const struct path *parent,
			     uint32_t id)
{
	const struct function *function = namer_at(cache->namer, id);

	if (!parent)
		return id;
	enum code_kind parents_kind = namer_at(cache->namer, parent->self)->key.kind;
	bool leaves_user_code =
		(parents_kind == CODE_USER || parents_kind == CODE_JIT) &&
		(function->key.kind == CODE_KERNEL || function->key.kind == CODE_LABEL);

	return function->key.inlined || (query_is_of_waits(cache->query) && leaves_user_code)
		       ? parent->self
		       : id;
}

static uint32_t add_path(struct filter_cache *cache, uint32_t parent_id, uint32_t function)
{
	struct path path = { .key = { parent_id, function } };
	uint32_t id = interner_find(&cache->paths, &path.key, sizeof path.key);

	if (id)
		return id;
	const struct path *parent = parent_id ? filter_cache_path(cache, parent_id) : NULL;

	if (parent && parent->is_last)
		return parent_id;
	path.is_last = judge_function(cache, function) & VERDICT_LAST_FRAME;
	path.self = own_function(cache, parent, function);
	path.self_verdict = judge_function(cache, path.self);
	path.has_match =
		(parent && parent->has_match) || filter_cache_passes(cache, function, false);
	id = interner_add(&cache->paths, &path.key, sizeof path.key);
	*(struct path *)interner_at(&cache->paths, id) = path;
	return id;
}

static uint32_t function_at(const struct filter_cache *cache, uint32_t location)
{
	return cache->lines ? namer_line(cache->namer, location)
			    : namer_function(cache->namer, location);
}

static uint32_t extend_path(struct filter_cache *cache, uint32_t path, uint32_t location)
{
	path = add_path(cache, path, function_at(cache, location));
	if (cache->inlines)
		for (const uint32_t *function = namer_inlined(cache->namer, location); *function;
		     function++)
			path = add_path(cache, path, *function);
	return path;
}

static uint32_t path_of_stack(struct filter_cache *cache, uint32_t stack)
{
	if (stack && !cache->path_of_stack.items[stack]) {
		const struct stack_node *node = interner_at(&cache->namer->profile->stacks, stack);

		cache->path_of_stack.items[stack] =
			extend_path(cache, path_of_stack(cache, node->parent), node->location);
	}
	return cache->path_of_stack.items[stack];
}

static uint32_t path_of_cell(struct filter_cache *cache, const struct cell_key *cell)
{
	if (cache->stacks && cell->callers)
		return extend_path(cache, path_of_stack(cache, cell->callers), cell->leaf);
	if (!cache->path_of_leaf.items[cell->leaf])
		cache->path_of_leaf.items[cell->leaf] = extend_path(cache, 0, cell->leaf);
	return cache->path_of_leaf.items[cell->leaf];
}

void filter_cache_judge(struct filter_cache *cache, const struct cell_key *cell)
{
	struct namer *namer = cache->namer;

	if (!cache->context_verdicts.items[cell->context])
		cache->context_verdicts.items[cell->context] =
			judge_context(cache, interner_at(&namer->profile->contexts, cell->context));
	if (!cache->leaf_verdicts.items[cell->leaf])
		cache->leaf_verdicts.items[cell->leaf] =
			judge_function(cache, function_at(cache, cell->leaf));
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
	const struct filter *filter = &cache->query->filter;

	filter_cache_judge(cache, cell);
	return cache->context_verdicts.items[cell->context] & VERDICT_PASSES &&
	       (!filter->has_cpu || filter->cpu == cell->cpu);
}

struct cell_match filter_cache_match(struct filter_cache *cache, const struct cell_key *cell)
{
	enum match at_most = filter_cache_best_match(cache, cell);

	if (at_most < MATCH_BY_CALLER)
		return (struct cell_match){ at_most };

	uint32_t path = path_of_cell(cache, cell);
	uint8_t task = cache->context_verdicts.items[cell->context],
		self = filter_cache_path(cache, path)->self_verdict;
	struct cell_match matched = { MATCH_NONE, path, task & VERDICT_HAS_TEXT,
				      task & VERDICT_GUEST, self & VERDICT_KERNEL };

	if (verdict_passes(self, matched.task_has_text))
		matched.match = MATCH_BY_SELF;
	else if (!(self & VERDICT_HIDDEN) && any_frame_passes(cache, path, matched.task_has_text))
		matched.match = MATCH_BY_CALLER;
	return matched;
}
