/*
 * A listing is the annotation of a function. This joins its instructions (disassembly.h), their
 * samples (hits.h) and their source into lines.
 */
#pragma once

#include "query/hits.h"

/* The disassemblies of the latest listing, kept for the next refresh. All zeros is empty. */
struct listing_cache {
	VEC(struct disassembly *) functions;
};

void listing_cache_deinit(struct listing_cache *cache);

/* Marks the DSOs of the cached functions, whose tables the next refresh will need again. */
void listing_mark_dsos(const struct listing_cache *cache, const struct dso_set *dsos);

/* The result's window must have been aggregated. */
void listing_fill(struct listing_cache *cache, struct filter_cache *filter, struct result *result);
