#include "query/rows.h"

#include "base/number.h"
#include "query/describe.h"

#include <math.h>

/* A node that will be a row, with what orders it. */
struct candidate {
	uint32_t parent, node; /* `parent` is 0 for a top-level row */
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
	size_t *first_child;  /* by node: its index in `candidates`, plus one */
	struct u64map copies; /* from a string's address to its copy in the result */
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

static uint64_t longest_of(const struct node *node)
{
	return MAX(node->stretches.longest, node->total.longest);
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
		.name = namer_symbol(namer, node->sample.function),
		.id = node->id,
	};

	if (query->by_longest && writer->result->has_longest) {
		candidate.first = (double)longest_of(node);
		candidate.second = (double)ranking.now->weight;
	} else if (query->order != ORDER_BY_NAME) {
		candidate.first =
			writer->result->compared
				? fabs(result_change(writer->result, ranking.now, ranking.before)
					       .rate)
				: (double)ranking.now->weight;
		candidate.second = (double)(by_self ? node->total.weight : node->self.weight);
	}
	vec_push(&writer->candidates, candidate);
}

static void describe_row(struct writer *writer, struct sample_ids sample, struct row *row)
{
	struct namer *namer = writer->cache->namer;

	describe_context(namer, sample.context, sort_keys_groups(&row->keys), &row->facts);
	if (sample.cause)
		describe_cause(namer, sample.cause, &row->facts);
	if (sort_keys_name_caller(&row->keys))
		sample.function = wait_cause_at(namer->causes, sample.cause)->caller;
	describe_function(namer, sample.function, &row->facts);
	row->location = namer_at(namer, sample.function)->location;
	row->facts.cpu = sample.cpu;
	copy_facts(&row->facts, &writer->result->strings, &writer->copies);
}

static void describe_leaders(struct writer *writer, const struct node *node, struct row *row)
{
	struct facts of_resource = { 0 }, of_waker = { 0 };

	if (node->main_resource)
		describe_context(writer->cache->namer, node->main_resource, FACTS_OF_WAIT,
				 &of_resource);
	if (node->main_waker)
		describe_context(writer->cache->namer, node->main_waker, FACTS_OF_WAIT, &of_waker);
	row->main_resource =
		copy_once(of_resource.resource, &writer->result->strings, &writer->copies);
	row->main_waker = copy_once(of_waker.waker.name, &writer->result->strings, &writer->copies);
}

static struct sort_keys keys_of(const struct query *query, const struct node *node, uint32_t depth)
{
	struct sort_keys keys = query->keys;

	if (node->key.role != ROW_GROUP)
		return FUNCTION_KEYS;
	if (!shape_has_keys(query->shape))
		return (struct sort_keys){ { node->key.sort_key }, 1 };
	if (query->shape == SHAPE_HIERARCHY)
		keys.count = depth + 1;
	return keys;
}

static void write_row(struct writer *writer, uint32_t id, uint32_t depth)
{
	const struct node *node = interner_at(writer->nodes, id);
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
		.stretches = node->stretches,
		.host = copy_once(node->hosts ? namer_symbol(writer->cache->namer, node->main_host)
					      : "",
				  &writer->result->strings, &writer->copies),
		.other_hosts = node->hosts ? node->hosts - 1 : 0,
		.processes = node->processes,
	};

	memcpy(row.trend, node->trend, sizeof row.trend);
	row.stretches.longest = longest_of(node);
	describe_row(writer, node->sample, &row);
	describe_leaders(writer, node, &row);
	vec_push(&writer->result->rows, row);
}

/* This avoids recursion, since a stack with inlined frames can be tens of thousands deep. */
static void write_rows(struct writer *writer)
{
	VEC(size_t) next = { 0 }; /* for each depth, the index of the next candidate */
	size_t most = writer->cache->query->most_rows;

	vec_push(&next, 0);
	while (next.count) {
		size_t at = vec_last(&next)++;
		uint32_t parent =
			next.count > 1
				? writer->candidates.items[next.items[next.count - 2] - 1].node
				: 0;

		bool has_ended = at == writer->candidates.count ||
				 writer->candidates.items[at].parent != parent;

		if (has_ended || (!parent && most && at == most)) {
			writer->result->has_more_rows |= !has_ended;
			next.count--;
			continue;
		}
		uint32_t node = writer->candidates.items[at].node;

		write_row(writer, node, (uint32_t)next.count - 1);
		if (writer->first_child[node])
			vec_push(&next, writer->first_child[node] - 1);
	}
	vec_free(&next);
}

void rows_from_nodes(const struct filter_cache *cache, const struct interner *nodes,
		     struct result *result)
{
	auto_free size_t *first_child = xcalloc(nodes->limit, sizeof *first_child);
	struct writer writer = { cache, nodes, result, .first_child = first_child };

	for (uint32_t id = 1; id < nodes->limit; id++)
		consider(&writer, id);
	vec_sort(&writer.candidates, compare_candidates);
	for (size_t at = writer.candidates.count; at > 0; at--)
		first_child[writer.candidates.items[at - 1].parent] = at;
	write_rows(&writer);
	vec_free(&writer.candidates);
	u64map_deinit(&writer.copies);
}
