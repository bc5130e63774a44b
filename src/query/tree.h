/* Counts entries into a tree of the shape that a query asks for. */
#pragma once

#include "query/aggregate.h"

struct node_key {
	uint64_t value;
	uint32_t parent;
	uint16_t role, sort_key;
};

struct node {
	struct node_key key;
	uint64_t id;                        /* of its row */
	uint32_t function, context, cpu;    /* of the latest entry that reached it */
	const struct window_entry *counted; /* the last, so that recursion counts once */
	bool gets_chains;
	struct amount self, total, self_before, total_before;
	float trend[TREND_LENGTH];
};

struct ranking node_ranking(const struct node *node, const struct query *query);

/* Whether it reaches the query's limit, in the window or in the baseline. */
bool node_is_large_enough(const struct node *node, const struct query *query,
			  const struct result *result);

/*
 * Fills `nodes`, whose parents have lower ids than their children. A list has a level for each
 * key, like a hierarchy; its rows are those of the last.
 */
void build_tree(struct filter_cache *cache, const window_entry_vec *entries,
		const struct result *result, struct interner *nodes);
