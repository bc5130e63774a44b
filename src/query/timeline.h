/* How much passes a filter in each slice. A closed slice is gone through once for each filter. */
#pragma once

#include "query/sieve.h"

struct timeline_cache {
	struct sieve sieve;
	uint64_t filter_hash;
	struct interner amounts; /* by the slice's serial */
};

void timeline_cache_init(struct timeline_cache *cache);
void timeline_cache_deinit(struct timeline_cache *cache);

void timeline_fill(struct timeline_cache *cache, struct namer *namer, const struct query *query,
		   struct result *result);
