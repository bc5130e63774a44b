/* Where in the functions of one name a window's samples fell. */
#pragma once

#include "query/disassembly.h"
#include "query/filter_cache.h"

struct hit {
	uint64_t distance;
	struct amount self, beneath;
};

struct hit_function {
	struct function_extent extent; /* its size is 0 if nothing is known of it */
	uint64_t offset;               /* of its start */
	uint32_t function;             /* the namer's */
	struct amount self, beneath;
	VEC(struct hit) hits;
};

struct hits {
	VEC(struct hit_function) functions; /* the hottest first */
	struct amount self, total;
};

/* The code at the request's location is among them even without samples. */
void hits_find(struct hits *hits, struct filter_cache *cache, struct span window);
void hits_deinit(struct hits *hits);
