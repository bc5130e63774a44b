/* A node of a query's tree: the figures that may become a row. */
#pragma once

#include "query/aggregate.h"
#include "query/value_table.h"

struct node_key {
	uint32_t value; /* its id in the value table */
	uint32_t parent;
	uint8_t role;
	uint8_t ran_inlined; /* only folded stacks tell that apart */
	uint16_t sort_key;
};

struct node {
	struct node_key key;
	uint64_t id;                             /* of its row */
	struct sample_ids sample;                /* of the latest entry that reached it */
	const struct window_entry *counted;      /* the last entry, so recursion counts once */
	const struct window_entry *counted_self; /* likewise */
	bool gets_chains;
	struct amount self, total, self_before, total_before;
	float trend[TREND_LENGTH];
	struct stretches stretches;
	uint32_t main_resource, main_waker; /* a context that has it; or 0 */
	uint32_t main_host, hosts; /* of an inlined function's row: a function, and a count */
	uint32_t processes;        /* as in `struct row` */
};

/* An entry, by its index, counts in the total of a node. */
struct membership {
	uint32_t entry, node;
};

typedef VEC(struct membership) membership_vec;

struct ranking node_ranking(const struct node *node, const struct query *query);

/* Whether a node reaches the query's limit, in the window or in the baseline. */
bool node_is_large_enough(const struct node *node, const struct query *query,
			  const struct result *result);
