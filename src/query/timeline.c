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
	filter_cache_deinit(&cache->filter);
}

static struct amount measure(struct filter_cache *cache, const struct slice *slice)
{
	enum match least = least_match_shown(cache->query);
	struct amount sum = { 0 };

	vec_foreach(cell, &slice->cells[cache->query->measure]) {
		if (!query_counts_cell(cache->query, cell))
			continue;
		enum match match = filter_cache_best_match(cache, &cell->key);

		if (match >= least &&
		    (match != MATCH_BY_SELF || filter_cache_needs_stack(cache, &cell->key)))
			match = filter_cache_match(cache, &cell->key).match;
		if (match >= least) {
			sum.samples += cell->count;
			sum.weight += cell->weight;
		}
	}
	return sum;
}

/* Symbols can come late, from a JIT or a debug file, and then change what passed before. */
static uint64_t signature_of(const struct filter_cache *filter)
{
	bool by_name = filter->tested & (FACTS_OF_CODE | FACTS_OF_DATA);
	const struct namer *namer = filter->namer;

	return hash_mix(query_selection_hash(filter->query),
			by_name ? namer->dsos->names_version : 0);
}

void timeline_fill(struct timeline_cache *cache, struct namer *namer, const struct query *query,
		   struct result *result)
{
	struct interner kept = INTERNER_OF(struct known_slice);

	filter_cache_begin(&cache->filter, namer, query, PATH_OF_LEAVES);
	uint64_t signature = signature_of(&cache->filter);

	if (cache->signature != signature)
		interner_clear(&cache->amounts);
	vec_foreach(slice, &namer->snapshot->slices) {
		uint32_t id = interner_find(&cache->amounts, &slice->serial, sizeof slice->serial);
		struct amount amount =
			id ? ((struct known_slice *)interner_at(&cache->amounts, id))->amount
			   : measure(&cache->filter, slice);

		if (slice->serial && (id || !namer->waiting))
			((struct known_slice *)intern_entry(&kept, &slice->serial,
							    sizeof slice->serial))
				->amount = amount;
		if (span_length(slice->span))
			vec_push(&result->timeline, { slice->span, amount });
		if (!id)
			namer_yield(namer);
	}
	interner_clear(&cache->amounts);
	cache->amounts = kept;
	cache->signature = signature;
	/* With stacks, the filter cache would hold every path of the whole history. */
	if (namer->waiting || cache->filter.path_of_stack.count > 1)
		filter_cache_deinit(&cache->filter);
}
