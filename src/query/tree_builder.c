#include "query/tree_builder.h"

#include <assert.h>

uint32_t tree_child(struct tree_builder *builder, uint32_t parent, enum row_role role,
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

/* A trend follows the figure that its row is ordered by. */
void tree_count_self(struct tree_builder *builder, uint32_t id)
{
	struct node *node = node_at(builder, id);

	amount_add(&node->self, &builder->entry->now);
	amount_add(&node->self_before, &builder->entry->before);
	if (query_ranks_by_self(builder->query, node->key.role))
		add_trend(node->trend, builder->entry->trend);
}

void tree_add_membership(struct tree_builder *builder, uint32_t id)
{
	if (builder->memberships)
		vec_push(builder->memberships,
			 { (uint32_t)(builder->entry - builder->entries), id });
}

bool tree_count_total(struct tree_builder *builder, uint32_t id)
{
	struct node *node = node_at(builder, id);

	if (node->counted == builder->entry)
		return false;
	node->counted = builder->entry;
	tree_add_membership(builder, id);
	amount_add(&node->total, &builder->entry->now);
	amount_add(&node->total_before, &builder->entry->before);
	if (!query_ranks_by_self(builder->query, node->key.role))
		add_trend(node->trend, builder->entry->trend);
	return true;
}
