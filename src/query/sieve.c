#include "query/sieve.h"

#include "base/text.h"

static uint64_t hash_names(uint64_t hash, const string_vec *names)
{
	for (size_t i = 0; names && i < names->count; i++)
		hash = hash_mix(hash, hash_string(names->items[i]));
	return hash_mix(hash, 1);
}

uint64_t sieve_hash_filter(const struct query *query)
{
	const struct filter *filter = &query->filter;
	const char *texts[] = {
		filter->comm, filter->cgroup,   filter->dso,         filter->symbol,
		filter->text, filter->data_dso, filter->data_symbol, filter->srcline
	};
	const uint64_t numbers[] = { query->event,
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

bool sieve_begin(struct sieve *sieve, struct namer *namer, const struct query *query,
		 enum sieve_depth depth)
{
	const struct profile *profile = namer->profile;

	sieve->namer = namer;
	sieve->query = query;
	sieve->stacks = depth != SIEVE_LEAVES || query->event == WAIT_EVENT || query->last_frames;
	sieve->inlines = depth == SIEVE_INLINES && query->inlines;
	sieve->lines = query->filter.srcline || sort_keys_have(&query->keys, KEY_SRCLINE);
	sieve->selects_code = selects_code(&query->filter);

	const uint64_t grounds[] = { sieve_hash_filter(query), sieve->stacks,
				     sieve->inlines,           sieve->lines,
				     profile->generation,      namer->dsos->names_version };
	uint64_t signature = hash_bytes(grounds, sizeof grounds) | 1;
	bool holds = sieve->signature == signature;

	if (!holds) {
		sieve_deinit(sieve);
		sieve->paths = INTERNER_OF(struct path);
		sieve->signature = signature;
	}
	vec_extend(&sieve->path_of_stack, sieve->stacks ? profile->stacks.limit : 1);
	vec_extend(&sieve->path_of_leaf, profile->locations.limit);
	vec_extend(&sieve->leaf_verdicts, profile->locations.limit);
	vec_extend(&sieve->context_verdicts, profile->contexts.limit);
	return holds;
}

void sieve_deinit(struct sieve *sieve)
{
	interner_clear(&sieve->paths);
	vec_free(&sieve->path_of_stack);
	vec_free(&sieve->path_of_leaf);
	vec_free(&sieve->context_verdicts);
	vec_free(&sieve->leaf_verdicts);
	vec_free(&sieve->function_verdicts);
	sieve->signature = 0;
}

static bool is_allowed(const char *name, const char *one, const string_vec *some)
{
	if (one && !text_equal(name, one))
		return false;
	return !some || !some->count || string_vec_contains(some, name);
}

static bool data_passes(const struct sieve *sieve, const struct context *context)
{
	const struct filter *filter = &sieve->query->filter;

	if (!filter->data_dso)
		return true;
	struct function_key data = namer_data(sieve->namer, context)->key;

	return is_allowed(namer_text(sieve->namer, data.dso_name), filter->data_dso, NULL) &&
	       is_allowed(namer_text(sieve->namer, data.symbol), filter->data_symbol, NULL);
}

static bool data_has_text(const struct sieve *sieve, const struct context *context)
{
	if (!sort_keys_tell_data(&sieve->query->keys))
		return false;
	struct function_key data = namer_data(sieve->namer, context)->key;

	return text_matches(namer_text(sieve->namer, data.dso_name), sieve->query->filter.text) ||
	       text_matches(namer_text(sieve->namer, data.symbol), sieve->query->filter.text);
}

static bool task_has_text(const struct sieve *sieve, const struct context *context)
{
	const struct strpool *strings = &sieve->namer->profile->strings;
	const struct filter *filter = &sieve->query->filter;
	char ids[32];

	if (!filter->text || !filter->text_in_tasks)
		return false;
	snprintf(ids, sizeof ids, "%d %d", context->pid, context->tid);
	return text_matches(strpool_text(strings, context->comm), filter->text) ||
	       text_matches(strpool_text(strings, context->process_name), filter->text) ||
	       strstr(ids, filter->text) || data_has_text(sieve, context) ||
	       (sort_keys_have(&sieve->query->keys, KEY_CGROUP) &&
		text_matches(strpool_text(strings, context->cgroup), filter->text));
}

static uint8_t judge_context(const struct sieve *sieve, const struct context *context)
{
	const struct strpool *strings = &sieve->namer->profile->strings;
	const struct filter *filter = &sieve->query->filter;
	bool passes =
		(!filter->thread || filter->thread == context->thread) &&
		(!filter->process || filter->process == context->process) &&
		(!filter->has_machine || filter->machine == context->machine) &&
		data_passes(sieve, context) &&
		(!filter->state || filter->state == context->state ||
		 sieve->query->event != WAIT_EVENT) &&
		is_allowed(strpool_text(strings, context->comm), filter->comm, filter->comms) &&
		is_allowed(strpool_text(strings, context->cgroup), filter->cgroup, NULL);

	return VERDICT_MADE | (passes ? VERDICT_PASSES : 0) |
	       (task_has_text(sieve, context) ? VERDICT_HAS_TEXT : 0) |
	       (context->tid || filter->show_idle ? 0 : VERDICT_IDLE) |
	       (context->machine ? VERDICT_GUEST : 0);
}

static bool is_hidden(const struct filter *filter, const struct function *function)
{
	return function->key.kind == CODE_KERNEL
		       ? filter->hide_kernel
		       : filter->hide_user && function->key.kind != CODE_LABEL;
}

static uint8_t judge_names(const struct sieve *sieve, const struct function *function)
{
	const struct filter *filter = &sieve->query->filter;
	const char *dso = namer_text(sieve->namer, function->key.dso_name);
	const char *symbol = namer_text(sieve->namer, function->key.symbol);
	const char *srcline = namer_text(sieve->namer, function->key.srcline);
	bool passes = is_allowed(dso, filter->dso, filter->dsos) &&
		      is_allowed(symbol, filter->symbol, filter->symbols) &&
		      is_allowed(srcline, filter->srcline, NULL);
	bool has_text = !filter->text ||
			(filter->text_in_code &&
			 (text_matches(symbol, filter->text) || text_matches(dso, filter->text) ||
			  text_matches(text_base_name(srcline), filter->text)));

	return (passes ? VERDICT_PASSES : 0) | (has_text ? VERDICT_HAS_TEXT : 0);
}

static uint8_t judge_function(struct sieve *sieve, uint32_t id)
{
	const struct filter *filter = &sieve->query->filter;

	vec_extend(&sieve->function_verdicts, (size_t)id + 1);
	uint8_t *verdict = &sieve->function_verdicts.items[id];

	if (*verdict)
		return *verdict;
	const struct function *function = namer_at(sieve->namer, id);
	bool is_kernel = function->key.kind == CODE_KERNEL;

	*verdict = VERDICT_MADE | (sieve->selects_code ? judge_names(sieve, function)
						       : VERDICT_PASSES | VERDICT_HAS_TEXT);
	*verdict |= (is_kernel ? VERDICT_KERNEL : 0) |
		    (is_hidden(filter, function) ? VERDICT_HIDDEN : 0);
	if ((filter->kernel_only && !is_kernel) || *verdict & VERDICT_HIDDEN)
		*verdict &= ~VERDICT_PASSES;
	if (sieve->query->last_frames &&
	    regexec(sieve->query->last_frames, namer_text(sieve->namer, function->key.symbol), 0,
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

bool sieve_passes(struct sieve *sieve, uint32_t function, bool task_has_text)
{
	return verdict_passes(judge_function(sieve, function), task_has_text);
}

/* A wait always ends in the scheduler, which says nothing. It counts for the last user function. */
static uint32_t own_function(const struct sieve *sieve, const struct path *parent, uint32_t id)
{
	const struct function *function = namer_at(sieve->namer, id);

	if (!parent)
		return id;
	enum code_kind parents_kind = namer_at(sieve->namer, parent->self)->key.kind;
	bool leaves_user_code =
		(parents_kind == CODE_USER || parents_kind == CODE_JIT) &&
		(function->key.kind == CODE_KERNEL || function->key.kind == CODE_LABEL);

	return function->key.inlined || (sieve->query->event == WAIT_EVENT && leaves_user_code)
		       ? parent->self
		       : id;
}

static uint32_t add_path(struct sieve *sieve, uint32_t parent_id, uint32_t function)
{
	struct path path = { .key = { parent_id, function } };
	uint32_t id = interner_find(&sieve->paths, &path.key, sizeof path.key);

	if (id)
		return id;
	const struct path *parent = parent_id ? sieve_path(sieve, parent_id) : NULL;

	if (parent && parent->is_last)
		return parent_id;
	path.is_last = judge_function(sieve, function) & VERDICT_LAST_FRAME;
	path.self = own_function(sieve, parent, function);
	path.self_verdict = judge_function(sieve, path.self);
	path.has_match = (parent && parent->has_match) || sieve_passes(sieve, function, false);
	id = interner_add(&sieve->paths, &path.key, sizeof path.key);
	*(struct path *)interner_at(&sieve->paths, id) = path;
	return id;
}

static uint32_t function_at(const struct sieve *sieve, uint32_t location)
{
	return sieve->lines ? namer_line(sieve->namer, location)
			    : namer_function(sieve->namer, location);
}

static uint32_t extend_path(struct sieve *sieve, uint32_t path, uint32_t location)
{
	path = add_path(sieve, path, function_at(sieve, location));
	if (sieve->inlines)
		for (const uint32_t *function = namer_inlined(sieve->namer, location); *function;
		     function++)
			path = add_path(sieve, path, *function);
	return path;
}

static uint32_t path_of_stack(struct sieve *sieve, uint32_t stack)
{
	if (stack && !sieve->path_of_stack.items[stack]) {
		const struct stack_node *node = interner_at(&sieve->namer->profile->stacks, stack);

		sieve->path_of_stack.items[stack] =
			extend_path(sieve, path_of_stack(sieve, node->parent), node->location);
	}
	return sieve->path_of_stack.items[stack];
}

static uint32_t path_of_cell(struct sieve *sieve, const struct cell_key *cell)
{
	if (sieve->stacks && cell->callers)
		return extend_path(sieve, path_of_stack(sieve, cell->callers), cell->leaf);
	if (!sieve->path_of_leaf.items[cell->leaf])
		sieve->path_of_leaf.items[cell->leaf] = extend_path(sieve, 0, cell->leaf);
	return sieve->path_of_leaf.items[cell->leaf];
}

void sieve_judge(struct sieve *sieve, const struct cell_key *cell)
{
	struct namer *namer = sieve->namer;

	if (!sieve->context_verdicts.items[cell->context])
		sieve->context_verdicts.items[cell->context] =
			judge_context(sieve, interner_at(&namer->profile->contexts, cell->context));
	if (!sieve->leaf_verdicts.items[cell->leaf])
		sieve->leaf_verdicts.items[cell->leaf] =
			judge_function(sieve, function_at(sieve, cell->leaf));
}

static bool any_frame_passes(struct sieve *sieve, uint32_t id, bool task_has_text)
{
	if (!task_has_text)
		return sieve_path(sieve, id)->has_match;
	while (id && !sieve_passes(sieve, sieve_path(sieve, id)->key.function, true))
		id = sieve_path(sieve, id)->key.parent;
	return id;
}

bool sieve_admits_task(struct sieve *sieve, const struct cell_key *cell)
{
	const struct filter *filter = &sieve->query->filter;

	sieve_judge(sieve, cell);
	return sieve->context_verdicts.items[cell->context] & VERDICT_PASSES &&
	       (!filter->has_cpu || filter->cpu == cell->cpu);
}

struct sifted sieve_cell(struct sieve *sieve, const struct cell_key *cell)
{
	enum passage at_most = sieve_glance(sieve, cell);

	if (at_most < PASSAGE_BY_CALLER)
		return (struct sifted){ at_most };

	uint32_t path = path_of_cell(sieve, cell);
	uint8_t task = sieve->context_verdicts.items[cell->context],
		self = sieve_path(sieve, path)->self_verdict;
	struct sifted sifted = { PASSAGE_NONE, path, task & VERDICT_HAS_TEXT, task & VERDICT_GUEST,
				 self & VERDICT_KERNEL };

	if (verdict_passes(self, sifted.task_has_text))
		sifted.passage = PASSAGE_BY_SELF;
	else if (!(self & VERDICT_HIDDEN) && any_frame_passes(sieve, path, sifted.task_has_text))
		sifted.passage = PASSAGE_BY_CALLER;
	return sifted;
}
