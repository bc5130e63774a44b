/* The last step of a query: turning the tree into rows that refer to nothing in the profile. */
#pragma once

#include "query/tree_node.h"

/* Orders and prunes the counted nodes, and copies them into the result as rows. */
void rows_from_nodes(const struct filter_cache *cache, const struct interner *nodes,
		     struct result *result);
