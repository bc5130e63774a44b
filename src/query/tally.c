#include "query/tally.h"

#include "base/number.h"
#include "base/text.h"

struct known_row {
	uint64_t task; /* the context and CPU that it holds for */
	uint32_t node;
};

struct tally {
	struct sieve *sieve;
	const struct query *query;
	struct interner *nodes;
	const struct bundle *bundle;
	VEC(uint32_t) frames; /* the bundle's functions, the leaf first */
	size_t self_at;       /* the first of them that is not inlined */
	VEC(struct known_row) row_of_function;
	uint32_t *node_of_path; /* of a top-down tree */
};

static struct node *node_at(const struct tally *tally, uint32_t id)
{
	return interner_at(tally->nodes, id);
}

static const struct function *function_at(const struct tally *tally, uint32_t id)
{
	return namer_at(tally->sieve->namer, id);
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

/* What tells a node from its siblings: in this query, and as a hash that holds in every query. */
struct identity {
	uint64_t value, hash;
};

static struct identity identify_code(const struct namer *namer, const struct function *function,
				     enum sort_key by)
{
	struct function_key key = function->key;
	uint32_t text = by == KEY_SRCLINE ? key.srcline : key.dso_name;

	if (by != KEY_SYMBOL && by != KEY_SYMBOL_DADDR)
		return (struct identity){ text, hash_string(namer_text(namer, text)) };
	return (struct identity){ (uint64_t)key.symbol << 32 | key.dso_name << 1 | key.inlined,
				  function->hash };
}

static struct identity identify_task(const struct tally *tally, enum sort_key key)
{
	const struct profile *profile = tally->sieve->namer->profile;
	const struct context *context = interner_at(&profile->contexts, tally->bundle->key.context);
	const uint32_t values[KEY_COUNT] = {
		[KEY_COMM] = context->comm,
		[KEY_TID] = context->thread,
		[KEY_TGID] = context->process,
		[KEY_CPU] = tally->bundle->key.cpu,
		[KEY_CGROUP] = context->cgroup,
		[KEY_STATE] = context->state,
		[KEY_MACHINE] = (uint32_t)context->machine,
	};
	bool is_text = key == KEY_COMM || key == KEY_CGROUP;

	if (key == KEY_DSO_DADDR || key == KEY_SYMBOL_DADDR)
		return identify_code(tally->sieve->namer, namer_data(tally->sieve->namer, context),
				     key);
	return (struct identity){ values[key], is_text ? hash_string(strpool_text(&profile->strings,
										  values[key]))
						       : values[key] };
}

static struct identity identify(const struct tally *tally, enum sort_key key, uint32_t id)
{
	if (!sort_key_is_of_code(key))
		return identify_task(tally, key);
	return identify_code(tally->sieve->namer, function_at(tally, id), key);
}

static uint32_t child(struct tally *tally, uint32_t parent, enum row_role role,
		      enum sort_key sort_key, uint32_t function)
{
	struct identity identity = identify(tally, sort_key, function);
	struct node_key key = { identity.value, parent, role, sort_key };
	uint32_t id = intern(tally->nodes, &key, sizeof key);
	struct node *node = node_at(tally, id);

	if (!node->id)
		node->id = hash_mix(hash_mix(parent ? node_at(tally, parent)->id : 0,
					     role << 8 | sort_key),
				    identity.hash) |
			   1;
	node->function = function;
	node->context = tally->bundle->key.context;
	node->cpu = tally->bundle->key.cpu;
	return id;
}

static void add_trend(float *sum, const float *trend)
{
	for (size_t i = 0; i < TREND_LENGTH; i++)
		sum[i] += trend[i];
}

/* A trend follows the figure that its row is ordered by. */
static void count_self(struct tally *tally, uint32_t id)
{
	struct node *node = node_at(tally, id);

	amount_add(&node->self, &tally->bundle->now);
	amount_add(&node->self_before, &tally->bundle->before);
	if (query_ranks_by_self(tally->query, node->key.role))
		add_trend(node->trend, tally->bundle->trend);
}

/* Returns false if the bundle had been counted there already. */
static bool count_total(struct tally *tally, uint32_t id)
{
	struct node *node = node_at(tally, id);

	if (node->counted == tally->bundle)
		return false;
	node->counted = tally->bundle;
	amount_add(&node->total, &tally->bundle->now);
	amount_add(&node->total_before, &tally->bundle->before);
	if (!query_ranks_by_self(tally->query, node->key.role))
		add_trend(node->trend, tally->bundle->trend);
	return true;
}

static void list_frames(struct tally *tally)
{
	tally->frames.count = 0;
	for (uint32_t id = tally->bundle->key.path; id;
	     id = sieve_path(tally->sieve, id)->key.parent)
		vec_push(&tally->frames, sieve_path(tally->sieve, id)->key.function);
	for (tally->self_at = 0;
	     function_at(tally, tally->frames.items[tally->self_at])->key.inlined;)
		tally->self_at++;
}

static uint32_t self_of(const struct tally *tally)
{
	return sieve_path(tally->sieve, tally->bundle->key.path)->self;
}

static uint32_t row_for(struct tally *tally, uint32_t function)
{
	uint64_t task = (uint64_t)tally->bundle->key.context << 32 | tally->bundle->key.cpu;

	vec_extend(&tally->row_of_function, (size_t)function + 1);
	struct known_row *known = &tally->row_of_function.items[function];

	if (!known->node || known->task != task) {
		*known = (struct known_row){ task, 0 };
		for (size_t i = 0; i < tally->query->keys.count; i++)
			known->node = child(tally, known->node, ROW_GROUP,
					    tally->query->keys.keys[i], function);
	}
	return known->node;
}

/* Whether a frame that is not the sample's own counts towards a row of a list. */
static bool counts_in_total(struct tally *tally, uint32_t id)
{
	const struct function *function = function_at(tally, id);

	return tally->query->totals && !function->key.inlined && function->key.kind != CODE_LABEL &&
	       sieve_passes(tally->sieve, id, tally->bundle->key.task_has_text);
}

static void count_row_total(struct tally *tally, uint32_t function)
{
	for (uint32_t id = row_for(tally, function); id && count_total(tally, id);)
		id = node_at(tally, id)->key.parent;
}

static void tally_list(struct tally *tally)
{
	if (tally->bundle->key.by_self) {
		for (uint32_t id = row_for(tally, self_of(tally)); id;
		     id = node_at(tally, id)->key.parent)
			count_self(tally, id);
		count_row_total(tally, self_of(tally));
	}
	if (!tally->query->totals || !sort_keys_tell_code(&tally->query->keys))
		return;
	for (uint32_t id = tally->bundle->key.path; id;
	     id = sieve_path(tally->sieve, id)->key.parent)
		if (counts_in_total(tally, sieve_path(tally->sieve, id)->key.function))
			count_row_total(tally, sieve_path(tally->sieve, id)->key.function);
}

/* Hangs the frames from `first` to `last`, in either direction, below `parent`. */
static uint32_t add_chain(struct tally *tally, uint32_t parent, size_t first, size_t last)
{
	for (size_t at = first;; at += first < last ? 1 : (size_t)-1) {
		parent = child(tally, parent, ROW_FRAME, KEY_SYMBOL, tally->frames.items[at]);
		count_total(tally, parent);
		if (at == last)
			return parent;
	}
}

static void tally_chains(struct tally *tally)
{
	list_frames(tally);
	size_t outermost = tally->frames.count - 1;

	for (size_t at = 0; at <= outermost; at++) {
		uint32_t function = tally->frames.items[at];
		bool is_self = function == self_of(tally) && tally->bundle->key.by_self;

		if (!is_self &&
		    !(counts_in_total(tally, function) && sort_keys_tell_code(&tally->query->keys)))
			continue;
		uint32_t row = row_for(tally, function);

		if (!node_at(tally, row)->gets_chains ||
		    node_at(tally, row)->counted == tally->bundle)
			continue;
		node_at(tally, row)->counted = tally->bundle;
		if (tally->query->chains == CHAINS_OF_CALLEES) {
			add_chain(tally, row, is_self ? outermost : at, 0);
			continue;
		}
		/* A row that names the function need not have it again as its first caller. */
		size_t first = at + sort_keys_have(&tally->query->keys, KEY_SYMBOL);

		if (first <= outermost)
			add_chain(tally, row, first, outermost);
	}
}

static uint32_t node_for_path(struct tally *tally, uint32_t id)
{
	if (id && !tally->node_of_path[id]) {
		struct path_key key = sieve_path(tally->sieve, id)->key;

		tally->node_of_path[id] = child(tally, node_for_path(tally, key.parent), ROW_FRAME,
						KEY_SYMBOL, key.function);
	}
	return tally->node_of_path[id];
}

static void tally_top_down(struct tally *tally)
{
	uint32_t leaf = node_for_path(tally, tally->bundle->key.path);

	count_self(tally, leaf);
	count_total(tally, leaf);
}

static void add_totals_upwards(struct tally *tally)
{
	for (uint32_t id = tally->nodes->limit - 1; id; id--) {
		const struct node *node = node_at(tally, id);

		if (!node->key.parent)
			continue;
		struct node *parent = node_at(tally, node->key.parent);

		amount_add(&parent->total, &node->total);
		amount_add(&parent->total_before, &node->total_before);
		add_trend(parent->trend, node->trend);
	}
}

/* A bundle on its way from its leaf to its root. */
struct climber {
	const struct bundle *bundle;
	uint32_t path, node;
};

/* A level at a time, as this tree fans out widely and most branches are too thin to follow. */
static void tally_bottom_up(struct tally *tally, const bundle_vec *bundles,
			    const struct result *result)
{
	VEC(struct climber) climbers = { 0 };

	vec_foreach(bundle, bundles)
		vec_push(&climbers, { bundle, bundle->key.path });
	while (climbers.count) {
		size_t kept = 0;

		vec_foreach(climber, &climbers) {
			struct path_key frame = sieve_path(tally->sieve, climber->path)->key;
			bool is_leaf = !climber->node;

			tally->bundle = climber->bundle;
			climber->node =
				child(tally, climber->node, ROW_FRAME, KEY_SYMBOL, frame.function);
			climber->path = frame.parent;
			count_total(tally, climber->node);
			if (is_leaf)
				count_self(tally, climber->node);
		}
		vec_foreach(climber, &climbers)
			if (climber->path && node_is_large_enough(node_at(tally, climber->node),
								  tally->query, result))
				climbers.items[kept++] = *climber;
		climbers.count = kept;
	}
	vec_free(&climbers);
}

static void tally_stacks(struct tally *tally)
{
	uint32_t comm = child(tally, 0, ROW_GROUP, KEY_COMM, self_of(tally));

	list_frames(tally);
	count_total(tally, comm);
	count_self(tally, add_chain(tally, comm, tally->frames.count - 1, 0));
}

static void count_neighbour(struct tally *tally, enum row_role role, size_t at)
{
	uint32_t id = child(tally, 0, role, KEY_SYMBOL, tally->frames.items[at]);

	count_total(tally, id);
	if (role != ROW_CALLER && (!at || (role == ROW_FOCUS && at == tally->self_at)))
		count_self(tally, id);
}

static void tally_neighbours(struct tally *tally)
{
	const struct namer *namer = tally->sieve->namer;

	list_frames(tally);
	for (size_t at = 0; at < tally->frames.count; at++) {
		const struct function *function = function_at(tally, tally->frames.items[at]);

		if (!text_equal(namer_text(namer, function->key.symbol),
				tally->query->focus_symbol) ||
		    !text_equal(namer_text(namer, function->key.dso_name), tally->query->focus_dso))
			continue;
		count_neighbour(tally, ROW_FOCUS, at);
		if (at + 1 < tally->frames.count)
			count_neighbour(tally, ROW_CALLER, at + 1);
		if (at)
			count_neighbour(tally, ROW_CALLEE, at - 1);
	}
}

static void for_each_bundle(struct tally *tally, const bundle_vec *bundles,
			    void (*count)(struct tally *))
{
	vec_foreach(bundle, bundles) {
		tally->bundle = bundle;
		count(tally);
	}
}

static void choose_rows_for_chains(struct tally *tally, const struct result *result)
{
	const struct query *query = tally->query;

	interner_foreach(struct node, node, tally->nodes) {
		node->counted = NULL;
		node->gets_chains = query->unfolded ? u64map_get(query->unfolded, node->id) != 0
						    : result_percent(result, &node->total) >=
							      query->least_chain_percent;
	}
}

void tally(struct sieve *sieve, const bundle_vec *bundles, const struct result *result,
	   struct interner *nodes)
{
	static void (*const counters[])(struct tally *) = {
		[SHAPE_LIST] = tally_list,
		[SHAPE_HIERARCHY] = tally_list,
		[SHAPE_TOP_DOWN] = tally_top_down,
		[SHAPE_STACKS] = tally_stacks,
		[SHAPE_NEIGHBOURS] = tally_neighbours,
	};
	auto_free uint32_t *node_of_path = xcalloc(sieve->paths.limit, sizeof *node_of_path);
	struct tally tally = {
		.sieve = sieve, .query = sieve->query, .nodes = nodes, .node_of_path = node_of_path
	};

	if (tally.query->shape == SHAPE_BOTTOM_UP)
		tally_bottom_up(&tally, bundles, result);
	else
		for_each_bundle(&tally, bundles, counters[tally.query->shape]);
	if (tally.query->shape == SHAPE_TOP_DOWN)
		add_totals_upwards(&tally);
	if (tally.query->chains) {
		choose_rows_for_chains(&tally, result);
		for_each_bundle(&tally, bundles, tally_chains);
	}
	vec_free(&tally.frames);
	vec_free(&tally.row_of_function);
}
