/*
 * Counts a window's samples for each instruction of the functions that have one name. A hit has the
 * samples at one address: `self` for those taken there, and `beneath` for those in its callees.
 * A name also selects the inlined functions that have it, once for each host.
 */
#pragma once

#include "query/disassembly.h"
#include "query/filter_cache.h"

/* `distance` is from the start of the function. */
struct hit {
	uint64_t distance;
	struct amount self, beneath;
};

struct hit_function {
	struct function_extent extent; /* its size is 0 if its bounds are unknown */
	uint64_t offset;               /* of its start */
	uint32_t function;             /* its id in the namer */
	uint32_t inlined;              /* the one function inlined into it that is meant; or 0 */
	struct amount self, beneath;
	VEC(struct hit) hits;
};

struct hits {
	VEC(struct hit_function) functions; /* the hottest first */
	struct amount self, total;
};

/* The function at the request's location is included even if it has no samples. */
void hits_find(struct hits *hits, struct filter_cache *cache, struct span window);
void hits_deinit(struct hits *hits);
