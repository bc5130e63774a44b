#pragma once

#include "query/aggregate.h"

/* Goes after the names that a result lacks most, and adds notices on what limits it. */
void advise(const struct filter_cache *cache, const window_entry_vec *entries,
	    struct result *result);
