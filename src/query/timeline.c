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
	sieve_deinit(&cache->sieve);
}

static struct amount measure(struct sieve *sieve, const struct slice *slice)
{
	struct amount sum = { 0 };

	vec_foreach(cell, &slice->cells) {
		if (cell->key.event != sieve->query->event ||
		    sieve_glance(sieve, &cell->key) != PASSAGE_BY_SELF)
			continue;
		if (cell->key.event != WAIT_EVENT ||
		    sieve_cell(sieve, &cell->key).passage == PASSAGE_BY_SELF) {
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

	return hash_mix(sieve_hash_filter(query), by_symbol ? namer->dsos->names_version : 0);
}

void timeline_fill(struct timeline_cache *cache, struct namer *namer, const struct query *query,
		   struct result *result)
{
	uint64_t grounds = hash_grounds(namer, query);
	struct interner kept = INTERNER_OF(struct known_slice);

	sieve_begin(&cache->sieve, namer, query, SIEVE_LEAVES);
	if (cache->grounds != grounds)
		interner_clear(&cache->amounts);
	for (size_t i = 0; i < profile_slice_count(namer->profile); i++) {
		struct slice slice = profile_slice(namer->profile, i);
		uint32_t id = interner_find(&cache->amounts, &slice.serial, sizeof slice.serial);
		struct amount amount =
			id ? ((struct known_slice *)interner_at(&cache->amounts, id))->amount
			   : measure(&cache->sieve, &slice);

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
	if (namer->waiting || cache->sieve.stacks)
		sieve_deinit(&cache->sieve);
}
