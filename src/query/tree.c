#include "query/tree.h"

#include "base/number.h"
#include "base/text.h"
#include "query/process_groups.h"
#include "query/value_table.h"

#include <assert.h>

struct known_row {
	uint64_t task;  /* the context and CPU for which `node` is valid */
	uint32_t cause; /* likewise */
	uint32_t node;
};

struct known_path {
	uint32_t root; /* the node of the process for which `node` is valid, or 0 */
	uint32_t node;
};

/* How far an entry's stack has been followed. */
struct stack_walk {
	const struct window_entry *entry;
	uint32_t next; /* a path, or towards the leaf an index in `callees`; 0 at the end */
	uint32_t node;
};

struct tree_builder {
	struct filter_cache *cache;
	const struct query *query;
	struct interner *nodes;
	struct value_table values;
	bool by_code;       /* the sort keys tell code apart */
	bool lists_inlined; /* if not, an inlined function that passes counts for its host's row */
	struct u64map host_weights; /* by node and host */
	struct process_groups processes;
	const struct window_entry *entries, *entry;
	membership_vec *memberships;
	VEC(uint32_t) frames;         /* the entry's functions, the leaf first */
	size_t self_at;               /* the first of them that is not inlined */
	VEC(struct stack_walk) walks; /* that follow_walks() has yet to finish */
	VEC(uint32_t) callees; /* for each of their stacks: 0, and its functions from the leaf on */
	VEC(struct known_row) row_of_function;
	struct known_path *node_of_path; /* of a top-down tree */
};

static struct node *node_at(const struct tree_builder *builder, uint32_t id)
{
	return interner_at(builder->nodes, id);
}

static const struct function *function_at(const struct tree_builder *builder, uint32_t id)
{
	return namer_at(builder->cache->namer, id);
}

struct ranking node_ranking(const struct node *node, const struct query *query)
{
	if (query_ranks_by_self(query, node->key.role))
		return (struct ranking){ &node->self, &node->self_before };
	return (struct ranking){ &node->total, &node->total_before };
}

static double share_of(const struct query *query, const struct summary *summary,
		       const struct amount *amount)
{
	return percent(
		(double)amount->weight,
		(double)(query->least_of_shown ? summary->matched.weight : summary->base_weight));
}

bool node_is_large_enough(const struct node *node, const struct query *query,
			  const struct result *result)
{
	double least = query->chains && node->key.role == ROW_FRAME ? query->least_chain_percent
								    : query->least_percent;
	struct ranking ranking = node_ranking(node, query);

	if (node->key.role == ROW_GROUP &&
	    MAX(ranking.now->samples, ranking.before->samples) < query->least_samples)
		return false;
	return share_of(query, &result->window, ranking.now) >= least ||
	       (result->compared && share_of(query, &result->baseline, ranking.before) >= least);
}

/* Finds or adds the node below `parent` that the present entry has for that key. */
static uint32_t child(struct tree_builder *builder, uint32_t parent, enum row_role role,
		      enum sort_key sort_key, uint32_t function)
{
	struct sample_ids sample = { function, builder->entry->key.context, builder->entry->key.cpu,
				     builder->entry->key.cause };
	uint32_t value = value_table_id(&builder->values, sort_key, sample);
	bool ran_inlined = builder->query->shape == SHAPE_STACKS && role == ROW_FRAME &&
			   function_at(builder, function)->key.ran_inlined;
	struct node_key key = { value, parent, role, ran_inlined, sort_key };
	uint32_t id = intern(builder->nodes, &key, sizeof key);
	struct node *node = node_at(builder, id);

	assert(id > parent);
	if (!node->id)
		node->id = hash_mix(hash_mix(parent ? node_at(builder, parent)->id : 0,
					     ran_inlined << 16 | role << 8 | sort_key),
				    value_table_hash(&builder->values, value)) |
			   1;
	node->sample = sample;
	return id;
}

static void add_trend(float *sum, const float *trend)
{
	for (size_t i = 0; i < TREND_LENGTH; i++)
		sum[i] += trend[i];
}

/* A trend follows the figure that its row is ordered by. */
static void count_self(struct tree_builder *builder, uint32_t id)
{
	struct node *node = node_at(builder, id);

	amount_add(&node->self, &builder->entry->now);
	amount_add(&node->self_before, &builder->entry->before);
	if (query_ranks_by_self(builder->query, node->key.role))
		add_trend(node->trend, builder->entry->trend);
}

static void add_membership(struct tree_builder *builder, uint32_t id)
{
	if (builder->memberships)
		vec_push(builder->memberships,
			 { (uint32_t)(builder->entry - builder->entries), id });
}

/* Returns false if the entry had been counted there already. */
static bool count_total(struct tree_builder *builder, uint32_t id)
{
	struct node *node = node_at(builder, id);

	if (node->counted == builder->entry)
		return false;
	node->counted = builder->entry;
	add_membership(builder, id);
	amount_add(&node->total, &builder->entry->now);
	amount_add(&node->total_before, &builder->entry->before);
	if (!query_ranks_by_self(builder->query, node->key.role))
		add_trend(node->trend, builder->entry->trend);
	return true;
}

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
			known->node = child(builder, known->node, ROW_GROUP,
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
			count_self(builder, id);
		}
		if (!count_total(builder, id) && !as_self)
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

/* Begins a walk from that frame of the entry towards its leaf. */
static void walk_to_callees(struct tree_builder *builder, uint32_t row, size_t first)
{
	if (!builder->walks.count || vec_last(&builder->walks).entry != builder->entry) {
		vec_push(&builder->callees, 0);
		vec_foreach(function, &builder->frames)
			vec_push(&builder->callees, *function);
	}
	size_t leaf = builder->callees.count - builder->frames.count;

	vec_push(&builder->walks, { builder->entry, (uint32_t)(leaf + first), row });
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
			vec_push(&builder->walks, { builder->entry, first, row });
	}
}

static uint32_t node_for_path(struct tree_builder *builder, uint32_t root, uint32_t id)
{
	struct known_path *known = &builder->node_of_path[id];

	if (!id)
		return root;
	if (!known->node || known->root != root) {
		struct path_key key = filter_cache_path(builder->cache, id)->key;

		*known = (struct known_path){ root, child(builder,
							  node_for_path(builder, root, key.parent),
							  ROW_FRAME, KEY_SYMBOL, key.function) };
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
	uint32_t id = child(builder, 0, ROW_GROUP, merged ? KEY_COMM : KEY_TGID, self_of(builder));

	node_at(builder, id)->processes = merged;
	return id;
}

static void build_top_down(struct tree_builder *builder)
{
	uint32_t leaf = node_for_path(builder, node_for_process(builder), builder->entry->key.path);

	count_self(builder, leaf);
	count_total(builder, leaf);
	for (uint32_t id = leaf; builder->memberships && (id = node_at(builder, id)->key.parent);)
		add_membership(builder, id);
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
	vec_push(&builder->walks, { builder->entry, builder->entry->key.path });
}

/* Returns the function of the walk's next frame, and passes it. */
static uint32_t take_frame(const struct tree_builder *builder, struct stack_walk *walk)
{
	if (builder->callees.count) {
		const uint32_t *function = &builder->callees.items[walk->next];

		walk->next = function[-1] ? walk->next - 1 : 0;
		return *function;
	}
	struct path_key frame = filter_cache_path(builder->cache, walk->next)->key;

	walk->next = frame.parent;
	return frame.function;
}

/* Such trees fan out widely, so they grow a level at a time and small branches are dropped. */
static void follow_walks(struct tree_builder *builder, const struct result *result)
{
	while (builder->walks.count) {
		size_t kept = 0;

		vec_foreach(walk, &builder->walks) {
			bool is_leaf = !walk->node;

			builder->entry = walk->entry;
			walk->node = child(builder, walk->node, ROW_FRAME, KEY_SYMBOL,
					   take_frame(builder, walk));
			count_total(builder, walk->node);
			if (is_leaf)
				count_self(builder, walk->node);
			namer_count_step(builder->cache->namer);
		}
		vec_foreach(walk, &builder->walks)
			if (walk->next && node_is_large_enough(node_at(builder, walk->node),
							       builder->query, result))
				builder->walks.items[kept++] = *walk;
		builder->walks.count = kept;
	}
}

static void build_stacks(struct tree_builder *builder)
{
	uint32_t id = child(builder, 0, ROW_GROUP, KEY_COMM, self_of(builder));

	list_frames(builder);
	count_total(builder, id);
	for (size_t at = builder->frames.count; at-- > 0;) {
		id = child(builder, id, ROW_FRAME, KEY_SYMBOL, builder->frames.items[at]);
		count_total(builder, id);
	}
	count_self(builder, id);
}

static void count_neighbour(struct tree_builder *builder, enum row_role role, size_t at)
{
	uint32_t id = child(builder, 0, role, KEY_SYMBOL, builder->frames.items[at]);

	count_total(builder, id);
	if (role != ROW_CALLER && (!at || (role == ROW_FOCUS && at == builder->self_at)))
		count_self(builder, id);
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
