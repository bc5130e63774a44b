#include "query/rows.h"

#include "base/number.h"

#include <math.h>

/* A node that will be a row, with what orders it. */
struct candidate {
	uint32_t parent, node; /* the former is 0 for a top row */
	uint32_t section;
	double first, second;
	const char *name;
	uint64_t id;
};

struct writer {
	const struct filter_cache *cache;
	const struct interner *nodes;
	struct result *result;
	VEC(struct candidate) candidates;
	size_t *first_child;              /* by node: its place in `candidates`, plus one */
	const char **names, **task_names; /* copies, by string id */
};

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;
	int order = COMPARE(x->parent, y->parent);

	if (!order)
		order = COMPARE(x->section, y->section);
	if (!order)
		order = COMPARE(y->first, x->first);
	if (!order)
		order = COMPARE(y->second, x->second);
	if (!order)
		order = strcmp(x->name, y->name);
	return order ? order : COMPARE(x->id, y->id);
}

static void consider(struct writer *writer, uint32_t id)
{
	const struct query *query = writer->cache->query;
	const struct namer *namer = writer->cache->namer;
	const struct node *node = interner_at(writer->nodes, id);
	bool in_list = query->shape == SHAPE_LIST && node->key.role == ROW_GROUP;
	bool by_self = query_ranks_by_self(query, node->key.role);
	struct ranking ranking = node_ranking(node, query);

	if ((in_list && node->key.sort_key != query->keys.keys[query->keys.count - 1]) ||
	    !node_is_large_enough(node, query, writer->result))
		return;
	struct candidate candidate = {
		.parent = in_list ? 0 : node->key.parent,
		.node = id,
		.section = node->key.role,
		.name = namer_text(namer, namer_at(namer, node->function)->key.symbol),
		.id = node->id,
	};

	if (query->order != ORDER_BY_NAME) {
		candidate.first =
			writer->result->compared
				? fabs(result_change(writer->result, ranking.now, ranking.before)
					       .rate)
				: (double)ranking.now->weight;
		candidate.second = (double)(by_self ? node->total.weight : node->self.weight);
	}
	vec_push(&writer->candidates, candidate);
}

static const char *copy(struct writer *writer, const char **copies, const struct strpool *pool,
			uint32_t id)
{
	if (!copies[id])
		copies[id] = arena_string(&writer->result->strings, strpool_text(pool, id));
	return copies[id];
}

static void label_task(struct writer *writer, uint32_t id, struct row *row)
{
	const struct profile *profile = writer->cache->namer->profile;
	const struct context *context =
		id ? interner_at(&profile->contexts, id) : &(struct context){ 0 };

	row->comm = copy(writer, writer->task_names, &profile->strings, context->comm);
	row->process_name =
		copy(writer, writer->task_names, &profile->strings, context->process_name);
	row->cgroup = copy(writer, writer->task_names, &profile->strings, context->cgroup);
	row->tid = context->tid;
	row->pid = context->pid;
	row->thread = context->thread;
	row->process = context->process;
	row->state = context->state;
	row->machine = context->machine;
	row->data_dso = row->data_symbol = "";
	if (!sort_keys_tell_data(&row->keys))
		return;
	struct namer *namer = writer->cache->namer;
	struct function_key data = namer_data(namer, context)->key;

	row->data_dso = copy(writer, writer->names, &namer->strings, data.dso_name);
	row->data_symbol = copy(writer, writer->names, &namer->strings, data.symbol);
}

static struct sort_keys keys_of(const struct query *query, const struct node *node, uint32_t depth)
{
	struct sort_keys keys = query->keys;

	if (node->key.role != ROW_GROUP)
		return FUNCTION_KEYS;
	if (query->shape == SHAPE_STACKS)
		return (struct sort_keys){ { KEY_COMM }, 1 };
	if (query->shape == SHAPE_HIERARCHY)
		keys.count = depth + 1;
	return keys;
}

static void write_row(struct writer *writer, uint32_t id, uint32_t depth)
{
	const struct namer *namer = writer->cache->namer;
	const struct node *node = interner_at(writer->nodes, id);
	const struct function *function = namer_at(namer, node->function);
	struct row row = {
		.id = node->id,
		.depth = depth,
		.has_children = writer->first_child[id],
		.role = node->key.role,
		.keys = keys_of(writer->cache->query, node, depth),
		.self = node->self,
		.total = node->total,
		.self_before = node->self_before,
		.total_before = node->total_before,
		.dso = copy(writer, writer->names, &namer->strings, function->key.dso_name),
		.symbol = copy(writer, writer->names, &namer->strings, function->key.symbol),
		.srcline = copy(writer, writer->names, &namer->strings, function->key.srcline),
		.kind = function->key.kind,
		.inlined = function->key.inlined,
		.location = function->location,
		.cpu = node->cpu,
	};

	memcpy(row.trend, node->trend, sizeof row.trend);
	label_task(writer, node->context, &row);
	vec_push(&writer->result->rows, row);
}

/* Without recursion: with its inlined frames, a stack can be tens of thousands deep. */
static void write_rows(struct writer *writer)
{
	VEC(size_t) trail = { 0 };
	size_t most = writer->cache->query->most_rows;

	vec_push(&trail, 0);
	while (trail.count) {
		size_t at = vec_last(&trail)++;
		uint32_t parent =
			trail.count > 1
				? writer->candidates.items[trail.items[trail.count - 2] - 1].node
				: 0;

		if (at == writer->candidates.count ||
		    writer->candidates.items[at].parent != parent ||
		    (!parent && most && at == most)) {
			trail.count--;
			continue;
		}
		uint32_t node = writer->candidates.items[at].node;

		write_row(writer, node, (uint32_t)trail.count - 1);
		if (writer->first_child[node])
			vec_push(&trail, writer->first_child[node] - 1);
	}
	vec_free(&trail);
}

void rows_from_nodes(const struct filter_cache *cache, const struct interner *nodes,
		     struct result *result)
{
	auto_free size_t *first_child = xcalloc(nodes->limit, sizeof *first_child);
	auto_free const char **names =
		xcalloc(strpool_limit(&cache->namer->strings), sizeof(char *));
	auto_free const char **task_names =
		xcalloc(strpool_limit(&cache->namer->profile->strings), sizeof(char *));
	struct writer writer = { cache,          nodes,
				 result,         .first_child = first_child,
				 .names = names, .task_names = task_names };

	for (uint32_t id = 1; id < nodes->limit; id++)
		consider(&writer, id);
	vec_sort(&writer.candidates, compare_candidates);
	for (size_t at = writer.candidates.count; at > 0; at--)
		first_child[writer.candidates.items[at - 1].parent] = at;
	write_rows(&writer);
	vec_free(&writer.candidates);
}
