#include "query/tree.h"

#include "base/number.h"
#include "base/text.h"
#include "query/tree_builder.h"
#include "query/tree_walks.h"

#include <assert.h>

static void list_frames(struct tree_builder *builder)
{
	uint32_t id = builder->entry->key.path;

	assert(id);
	builder->frames.count = 0;
	do {
		vec_push(&builder->frames, filter_cache_path(builder->cache, id)->key.function);
		id = filter_cache_path(builder->cache, id)->key.parent;
	} while (id);
	for (builder->self_at = 0;
	     function_at(builder, builder->frames.items[builder->self_at])->key.inlined;)
		builder->self_at++;
}

static uint32_t self_of(const struct tree_builder *builder)
{
	return filter_cache_path(builder->cache, builder->entry->key.path)->self;
}

static uint32_t row_for(struct tree_builder *builder, uint32_t function)
{
	uint64_t task = (uint64_t)builder->entry->key.context << 32 | builder->entry->key.cpu;

	vec_extend(&builder->row_of_function, (size_t)function + 1);
	struct known_row *known = &builder->row_of_function.items[function];

	if (!known->node || known->task != task || known->cause != builder->entry->key.cause) {
		*known = (struct known_row){ task, builder->entry->key.cause };
		for (size_t i = 0; i < builder->query->keys.count; i++)
			known->node = tree_child(builder, known->node, ROW_GROUP,
						 builder->query->keys.keys[i], function);
	}
	return known->node;
}

/* Whether a frame that is not the sample's own counts towards a row of a list. */
static bool counts_in_total(struct tree_builder *builder, uint32_t id)
{
	const struct function *function = function_at(builder, id);

	if (function->key.inlined)
		return builder->cache->finds_inlined &&
		       filter_cache_passes(builder->cache, id, false);
	return function->key.kind != CODE_LABEL &&
	       filter_cache_passes(builder->cache, id, builder->entry->key.task_has_text);
}

/* It does not if the sample passes only by a function that is inlined into it. */
static bool own_function_counts(struct tree_builder *builder)
{
	const struct entry_key *key = &builder->entry->key;

	return key->by_self &&
	       (!filter_cache_path(builder->cache, key->path)->has_inlined_match ||
		filter_cache_passes(builder->cache, self_of(builder), key->task_has_text));
}

static uint64_t host_key(uint32_t row, uint32_t host)
{
	return (uint64_t)row << 32 | host;
}

static void count_host(struct tree_builder *builder, uint32_t row, uint32_t host)
{
	struct node *node = node_at(builder, row);
	uint64_t weight = u64map_get(&builder->host_weights, host_key(row, host));

	node->hosts += !weight;
	weight += builder->entry->now.weight + builder->entry->before.weight;
	u64map_set(&builder->host_weights, host_key(row, host), MAX(weight, 1));
	if (weight >= u64map_get(&builder->host_weights, host_key(row, node->main_host)))
		node->main_host = host;
}

static void count_row(struct tree_builder *builder, uint32_t row, bool as_self)
{
	for (uint32_t id = row; id; id = node_at(builder, id)->key.parent) {
		if (as_self && node_at(builder, id)->counted_self != builder->entry) {
			node_at(builder, id)->counted_self = builder->entry;
			tree_count_self(builder, id);
		}
		if (!tree_count_total(builder, id) && !as_self)
			return;
	}
}

/* A compiler may split a function, and describe one part as inlined into the other. */
static bool has_inlined_row(const struct tree_builder *builder, uint32_t function, uint32_t host)
{
	const struct namer *namer = builder->cache->namer;

	return builder->lists_inlined &&
	       !namer_has_symbol(namer, host, namer_symbol(namer, function));
}

/* As with any row of a list, an inlined function's Self includes what is inlined into it. */
static void count_frame(struct tree_builder *builder, const struct path *path, bool as_self)
{
	uint32_t function = path->key.function;
	bool is_inlined = function_at(builder, function)->key.inlined;
	bool has_own_row = !is_inlined || has_inlined_row(builder, function, path->self);
	uint32_t row = row_for(builder, has_own_row ? function : path->self);

	count_row(builder, row, as_self);
	if (is_inlined && has_own_row)
		count_host(builder, row, path->self);
}

static void build_list(struct tree_builder *builder)
{
	const struct path *leaf = filter_cache_path(builder->cache, builder->entry->key.path);
	bool totals = builder->query->totals && builder->by_code;
	bool is_within_own = leaf->has_inlined_match;

	if (own_function_counts(builder))
		count_row(builder, row_for(builder, leaf->self), true);
	for (uint32_t id = builder->entry->key.path; id && (totals || is_within_own);) {
		const struct path *path = filter_cache_path(builder->cache, id);
		bool as_self =
			is_within_own && is_inlined_into(function_at(builder, path->key.function),
							 function_at(builder, leaf->self));

		if ((totals || as_self) && counts_in_total(builder, path->key.function))
			count_frame(builder, path, as_self);
		is_within_own &= path->key.function != leaf->self;
		id = path->key.parent;
	}
}

static uint32_t host_at(const struct tree_builder *builder, size_t at)
{
	while (function_at(builder, builder->frames.items[at])->key.inlined)
		at++;
	return builder->frames.items[at];
}

static void build_chains(struct tree_builder *builder)
{
	list_frames(builder);
	size_t outermost = builder->frames.count - 1;
	uint32_t callers = builder->entry->key.path;

	for (size_t at = 0; at <= outermost; at++) {
		uint32_t function = builder->frames.items[at], path = callers;

		callers = filter_cache_path(builder->cache, path)->key.parent;
		bool is_self = function == self_of(builder) && own_function_counts(builder);
		bool has_row = builder->query->totals && builder->by_code;

		if (function_at(builder, function)->key.inlined)
			has_row = (has_row || at < builder->self_at) &&
				  has_inlined_row(builder, function, host_at(builder, at));
		if (!is_self && !(has_row && counts_in_total(builder, function)))
			continue;
		uint32_t row = row_for(builder, function);

		if (!node_at(builder, row)->gets_chains ||
		    node_at(builder, row)->counted == builder->entry)
			continue;
		node_at(builder, row)->counted = builder->entry;
		if (builder->query->chains == CHAINS_OF_CALLEES) {
			walk_to_callees(builder, row, is_self ? outermost : at);
			continue;
		}
		/* A row that names the function need not have it again as its first caller. */
		uint32_t first = sort_keys_have(&builder->query->keys, KEY_SYMBOL) ? callers : path;

		if (first)
			walk_to_callers(builder, row, first);
	}
}

static uint32_t node_for_path(struct tree_builder *builder, uint32_t root, uint32_t id)
{
	struct known_path *known = &builder->node_of_path[id];

	if (!id)
		return root;
	if (!known->node || known->root != root) {
		struct path_key key = filter_cache_path(builder->cache, id)->key;

		*known = (struct known_path){
			root, tree_child(builder, node_for_path(builder, root, key.parent),
					 ROW_FRAME, KEY_SYMBOL, key.function)
		};
	}
	return known->node;
}

/* Returns 0 if the tree has no such level. */
static uint32_t node_for_process(struct tree_builder *builder)
{
	if (builder->processes.count <
	    (builder->query->process_level == PROCESS_LEVEL_ALWAYS ? 1 : 2))
		return 0;
	uint32_t merged = process_groups_merged(&builder->processes, builder->entry->key.context);
	uint32_t id =
		tree_child(builder, 0, ROW_GROUP, merged ? KEY_COMM : KEY_TGID, self_of(builder));

	node_at(builder, id)->processes = merged;
	return id;
}

static void build_top_down(struct tree_builder *builder)
{
	uint32_t leaf = node_for_path(builder, node_for_process(builder), builder->entry->key.path);

	tree_count_self(builder, leaf);
	tree_count_total(builder, leaf);
	for (uint32_t id = leaf; builder->memberships && (id = node_at(builder, id)->key.parent);)
		tree_add_membership(builder, id);
}

static void add_totals_upwards(struct tree_builder *builder)
{
	for (uint32_t id = builder->nodes->limit - 1; id; id--) {
		const struct node *node = node_at(builder, id);

		if (!node->key.parent)
			continue;
		struct node *parent = node_at(builder, node->key.parent);

		amount_add(&parent->total, &node->total);
		amount_add(&parent->total_before, &node->total_before);
		add_trend(parent->trend, node->trend);
	}
}

static void build_bottom_up(struct tree_builder *builder)
{
	walk_to_callers(builder, 0, builder->entry->key.path);
}

static void build_stacks(struct tree_builder *builder)
{
	uint32_t id = tree_child(builder, 0, ROW_GROUP, KEY_COMM, self_of(builder));

	list_frames(builder);
	tree_count_total(builder, id);
	for (size_t at = builder->frames.count; at-- > 0;) {
		id = tree_child(builder, id, ROW_FRAME, KEY_SYMBOL, builder->frames.items[at]);
		tree_count_total(builder, id);
	}
	tree_count_self(builder, id);
}

static void count_neighbour(struct tree_builder *builder, enum row_role role, size_t at)
{
	uint32_t id = tree_child(builder, 0, role, KEY_SYMBOL, builder->frames.items[at]);

	tree_count_total(builder, id);
	if (role != ROW_CALLER && (!at || (role == ROW_FOCUS && at == builder->self_at)))
		tree_count_self(builder, id);
}

/* An inlined function may be shown by either of its names, as namesakes come and go. */
static bool is_focus(const struct tree_builder *builder, uint32_t id)
{
	const struct namer *namer = builder->cache->namer;
	const struct function_key *key = &function_at(builder, id)->key;
	const char *focus = builder->query->focus_symbol, *origin = builder->query->focus_origin;

	if (origin &&
	    !text_equal(script_names_identity(&namer->scripts, key->script).origin, origin))
		return false;
	return text_equal(namer_text(namer, key->dso_name), builder->query->focus_dso) &&
	       (key->inlined ? namer_has_symbol(namer, id, focus)
			     : text_equal(namer_text(namer, key->symbol), focus));
}

static void build_neighbours(struct tree_builder *builder)
{
	list_frames(builder);
	for (size_t at = 0; at < builder->frames.count; at++) {
		if (!is_focus(builder, builder->frames.items[at]))
			continue;
		count_neighbour(builder, ROW_FOCUS, at);
		if (at + 1 < builder->frames.count)
			count_neighbour(builder, ROW_CALLER, at + 1);
		if (at)
			count_neighbour(builder, ROW_CALLEE, at - 1);
	}
}

static void for_each_entry(struct tree_builder *builder, const window_entry_vec *entries,
			   void (*count)(struct tree_builder *))
{
	vec_foreach(entry, entries) {
		builder->entry = entry;
		count(builder);
		namer_count_step(builder->cache->namer);
	}
}

static void choose_rows_for_chains(struct tree_builder *builder, const struct result *result)
{
	const struct query *query = builder->query;

	interner_foreach(struct node, node, builder->nodes) {
		node->counted = NULL;
		node->gets_chains = query->unfolded ? u64map_get(query->unfolded, node->id) != 0
						    : result_percent(result, &node->total) >=
							      query->least_chain_percent;
	}
}

void build_tree(struct filter_cache *cache, const window_entry_vec *entries,
		const struct result *result, struct interner *nodes, membership_vec *memberships)
{
	static void (*const counters[])(struct tree_builder *) = {
		[SHAPE_LIST] = build_list,         [SHAPE_HIERARCHY] = build_list,
		[SHAPE_TOP_DOWN] = build_top_down, [SHAPE_BOTTOM_UP] = build_bottom_up,
		[SHAPE_STACKS] = build_stacks,     [SHAPE_NEIGHBOURS] = build_neighbours,
	};
	auto_free struct known_path *node_of_path =
		xcalloc(cache->paths.limit, sizeof *node_of_path);
	struct tree_builder builder = {
		.cache = cache,
		.query = cache->query,
		.nodes = nodes,
		.entries = entries->items,
		.memberships = memberships,
		.values.namer = cache->namer,
		.by_code = sort_keys_tell_code(&cache->query->keys),
		.lists_inlined = cache->finds_inlined && !cache->lines &&
				 sort_keys_have(&cache->query->keys, KEY_SYMBOL),
		.node_of_path = node_of_path,
	};

	/* A baseline may be from before a restart, and its processes would then match none. */
	if (builder.query->process_level && !result->compared)
		process_groups_find(&builder.processes, cache->namer->profile, entries);
	for_each_entry(&builder, entries, counters[builder.query->shape]);
	follow_walks(&builder, result);
	if (builder.query->shape == SHAPE_TOP_DOWN)
		add_totals_upwards(&builder);
	if (builder.query->chains) {
		choose_rows_for_chains(&builder, result);
		for_each_entry(&builder, entries, build_chains);
		follow_walks(&builder, result);
	}
	vec_free(&builder.walks);
	vec_free(&builder.callees);
	value_table_deinit(&builder.values);
	process_groups_deinit(&builder.processes);
	u64map_deinit(&builder.host_weights);
	vec_free(&builder.frames);
	vec_free(&builder.row_of_function);
}
