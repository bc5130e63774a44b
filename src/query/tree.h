/*
 * Groups a window's entries into a tree of the shape that the query asks for. Every shape is a
 * tree here: a list has one level for each sort key, and a call tree one for each frame.
 */
#pragma once

#include "query/tree_node.h"

/*
 * Fills `nodes`, and `memberships` unless that is NULL. A parent's id is lower than its children's.
 * A list's rows are the last level.
 */
void build_tree(struct filter_cache *cache, const window_entry_vec *entries,
		const struct result *result, struct interner *nodes, membership_vec *memberships);
