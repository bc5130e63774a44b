/* Interned strings with small, stable ids. Id 0 is the empty string; all zeros is an empty pool. */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

#include <assert.h>

struct strpool {
	string_vec strings;
	VEC(uint32_t) spare_ids;
	struct hash_index index;
	size_t bytes;
};

uint32_t strpool_intern(struct strpool *pool, const char *text);

/* The pointer stays valid for as long as the id does. */
static inline const char *strpool_text(const struct strpool *pool, uint32_t id)
{
	assert(!id || (id < pool->strings.count && pool->strings.items[id]));
	return id ? pool->strings.items[id] : "";
}

/* Every id is below this. */
static inline size_t strpool_limit(const struct strpool *pool)
{
	return pool->strings.count ? pool->strings.count : 1;
}

/* Frees, for reuse, every id whose entry in `keep` is zero. */
void strpool_retain(struct strpool *pool, const uint8_t *keep);
void strpool_deinit(struct strpool *pool);
