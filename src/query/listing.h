/* Joins instructions, their samples and their source into the lines of a listing. */
#pragma once

#include "query/hits.h"

/* The functions of the latest listing. All zeros is an empty one. */
struct listing_cache {
	VEC(struct disassembly *) functions;
};

void listing_cache_deinit(struct listing_cache *cache);

/* Marks their DSOs, whose tables the next refresh will need again. */
void listing_mark_dsos(const struct listing_cache *cache, const struct dso_set *dsos);

/* The result's window must have been aggregated. */
void listing_fill(struct listing_cache *cache, struct filter_cache *filter, struct result *result);
