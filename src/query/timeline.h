/*
 * The timeline is the amount that passes the filter in each slice of the history. A closed slice
 * never changes, so its amount is cached until the filter or the names do.
 */
#pragma once

#include "query/filter_cache.h"

struct timeline_cache {
	struct filter_cache filter;
	uint64_t signature;      /* a hash of what the amounts depend on */
	struct interner amounts; /* by the slice's serial */
};

void timeline_cache_init(struct timeline_cache *cache);
void timeline_cache_deinit(struct timeline_cache *cache);

void timeline_fill(struct timeline_cache *cache, struct namer *namer, const struct query *query,
		   struct result *result);
