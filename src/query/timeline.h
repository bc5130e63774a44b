/* How much passes a filter in each slice. A closed slice is not gone through at each refresh. */
#pragma once

#include "query/filter_cache.h"

struct timeline_cache {
	struct filter_cache cache;
	uint64_t grounds;        /* a hash of what the amounts depend on */
	struct interner amounts; /* by the slice's serial */
};

void timeline_cache_init(struct timeline_cache *cache);
void timeline_cache_deinit(struct timeline_cache *cache);

void timeline_fill(struct timeline_cache *cache, struct namer *namer, const struct query *query,
		   struct result *result);
