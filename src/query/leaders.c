#include "query/leaders.h"

#include "query/describe.h"

/* Returns whether that text now has more than half of the node's weight. */
static bool count_for(struct u64map *weights, uint32_t id, const struct node *node,
		      const char *text, uint64_t weight)
{
	uint64_t key = hash_mix(hash_string(text), id);

	if (!*text || !weight)
		return false;
	weight += u64map_get(weights, key);
	u64map_set(weights, key, weight);
	return weight > node->total.weight / 2;
}

void find_leaders(struct namer *namer, const window_entry_vec *entries,
		  const membership_vec *memberships, struct interner *nodes)
{
	CLEANUP(u64map_deinit) struct u64map resources = { 0 }, wakers = { 0 };

	vec_foreach(membership, memberships) {
		const struct window_entry *entry = &entries->items[membership->entry];
		struct node *node = interner_at(nodes, membership->node);
		struct facts facts = { 0 };

		if (node->key.role != ROW_GROUP)
			continue;
		describe_context(namer, entry->key.context, FACTS_OF_WAIT, &facts);
		if (count_for(&resources, membership->node, node, facts.resource,
			      entry->now.weight))
			node->main_resource = entry->key.context;
		if (count_for(&wakers, membership->node, node, facts.waker.name, entry->now.weight))
			node->main_waker = entry->key.context;
		namer_count_step(namer);
	}
}
