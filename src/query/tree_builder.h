/* A tree while it is built, and the steps that all of its shapes are built from. */
#pragma once

#include "query/process_groups.h"
#include "query/tree_node.h"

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
	bool towards_leaf;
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

static inline struct node *node_at(const struct tree_builder *builder, uint32_t id)
{
	return interner_at(builder->nodes, id);
}

static inline const struct function *function_at(const struct tree_builder *builder, uint32_t id)
{
	return namer_at(builder->cache->namer, id);
}

static inline void add_trend(float *sum, const float *trend)
{
	for (size_t i = 0; i < TREND_LENGTH; i++)
		sum[i] += trend[i];
}

/* Finds or adds the node below `parent` that the present entry has for that key. */
uint32_t tree_child(struct tree_builder *builder, uint32_t parent, enum row_role role,
		    enum sort_key sort_key, uint32_t function);

/* These count the present entry for a node. */
void tree_count_self(struct tree_builder *builder, uint32_t id);
/* Returns false if the entry had been counted there already. */
bool tree_count_total(struct tree_builder *builder, uint32_t id);
void tree_add_membership(struct tree_builder *builder, uint32_t id);
