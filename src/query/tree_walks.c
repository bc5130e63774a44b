#include "query/tree_walks.h"

void walk_to_callers(struct tree_builder *builder, uint32_t row, uint32_t path)
{
	vec_push(&builder->walks, { builder->entry, path, row });
}

void walk_to_callees(struct tree_builder *builder, uint32_t row, size_t first)
{
	if (!builder->walks.count || vec_last(&builder->walks).entry != builder->entry) {
		vec_push(&builder->callees, 0);
		vec_foreach(function, &builder->frames)
			vec_push(&builder->callees, *function);
	}
	size_t leaf = builder->callees.count - builder->frames.count;

	vec_push(&builder->walks,
		 { builder->entry, (uint32_t)(leaf + first), row, .towards_leaf = true });
}

/* Returns the function of the walk's next frame, and passes it. */
static uint32_t take_frame(const struct tree_builder *builder, struct stack_walk *walk)
{
	if (walk->towards_leaf) {
		const uint32_t *function = &builder->callees.items[walk->next];

		walk->next = function[-1] ? walk->next - 1 : 0;
		return *function;
	}
	struct path_key frame = filter_cache_path(builder->cache, walk->next)->key;

	walk->next = frame.parent;
	return frame.function;
}

void follow_walks(struct tree_builder *builder, const struct result *result)
{
	while (builder->walks.count) {
		size_t kept = 0;

		vec_foreach(walk, &builder->walks) {
			bool is_leaf = !walk->node;

			builder->entry = walk->entry;
			walk->node = tree_child(builder, walk->node, ROW_FRAME, KEY_SYMBOL,
						take_frame(builder, walk));
			tree_count_total(builder, walk->node);
			if (is_leaf)
				tree_count_self(builder, walk->node);
			namer_count_step(builder->cache->namer);
		}
		vec_foreach(walk, &builder->walks)
			if (walk->next && node_is_large_enough(node_at(builder, walk->node),
							       builder->query, result))
				builder->walks.items[kept++] = *walk;
		builder->walks.count = kept;
	}
}
