/*
 * Finds what limits a result, such as missing names or cut stacks, and tells the user the remedy.
 */
#pragma once

#include "query/aggregate.h"

/* Adds notices to the result, and adds the DSOs that lack names to the query's needs. */
void advise(const struct filter_cache *cache, const window_entry_vec *entries,
	    struct result *result);
