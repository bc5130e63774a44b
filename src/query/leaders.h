/* Finds the resource and the waker that have most of a row's time, where the row has several. */
#pragma once

#include "query/tree_node.h"

/* Sets the nodes' `main_resource` and `main_waker`. */
void find_leaders(struct namer *namer, const window_entry_vec *entries,
		  const membership_vec *memberships, struct interner *nodes);
