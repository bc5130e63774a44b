#include "query/timeline.h"

struct known_slice {
	uint64_t serial;
	struct amount amount;
};

void timeline_cache_init(struct timeline_cache *cache)
{
	*cache = (struct timeline_cache){ .amounts = INTERNER_OF(struct known_slice) };
}

void timeline_cache_deinit(struct timeline_cache *cache)
{
	interner_clear(&cache->amounts);
	filter_cache_deinit(&cache->cache);
}

static struct amount measure(struct filter_cache *cache, const struct slice *slice)
{
	struct amount sum = { 0 };

	vec_foreach(cell, &slice->cells[cache->query->measure]) {
		if (!query_counts_cell(cache->query, cell) ||
		    filter_cache_best_match(cache, &cell->key) != MATCH_BY_SELF)
			continue;
		if (!query_is_of_waits(cache->query) ||
		    filter_cache_match(cache, &cell->key).match == MATCH_BY_SELF) {
			sum.samples += cell->count;
			sum.weight += cell->weight;
		}
	}
	return sum;
}

/* Symbols can come late, from a JIT or a debug file, and then change what passed before. */
static uint64_t hash_grounds(const struct namer *namer, const struct query *query)
{
	const struct filter *filter = &query->filter;
	bool by_symbol = filter->symbol || filter->text || filter->srcline || filter->data_symbol ||
			 (filter->symbols && filter->symbols->count);

	return hash_mix(filter_hash(query), by_symbol ? namer->dsos->names_version : 0);
}

void timeline_fill(struct timeline_cache *cache, struct namer *namer, const struct query *query,
		   struct result *result)
{
	uint64_t grounds = hash_grounds(namer, query);
	struct interner kept = INTERNER_OF(struct known_slice);

	filter_cache_begin(&cache->cache, namer, query, PATH_OF_LEAVES);
	if (cache->grounds != grounds)
		interner_clear(&cache->amounts);
	for (size_t i = 0; i < profile_slice_count(namer->profile); i++) {
		struct slice slice = profile_slice(namer->profile, i);
		uint32_t id = interner_find(&cache->amounts, &slice.serial, sizeof slice.serial);
		struct amount amount =
			id ? ((struct known_slice *)interner_at(&cache->amounts, id))->amount
			   : measure(&cache->cache, &slice);

		if (slice.serial && (id || !namer->waiting))
			((struct known_slice *)intern_entry(&kept, &slice.serial,
							    sizeof slice.serial))
				->amount = amount;
		if (span_length(slice.span))
			vec_push(&result->timeline, { slice.span, amount });
	}
	interner_clear(&cache->amounts);
	cache->amounts = kept;
	cache->grounds = grounds;
	/* With stacks it may hold the paths of all time. */
	if (namer->waiting || cache->cache.stacks)
		filter_cache_deinit(&cache->cache);
}
