/* What limits one result, and what would mend it. */
#pragma once

#include "query/aggregate.h"

/* Notes the names that a result lacks most as the query's needs, and adds notices on what limits
 * it. */
void advise(const struct filter_cache *cache, const window_entry_vec *entries,
	    struct result *result);
