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
}

/* Leaves out the lists of names, which come from the command line and never change. */
static uint64_t hash_filter(const struct query *query)
{
	const struct filter *filter = &query->filter;
	const char *texts[] = {
		filter->comm, filter->cgroup,   filter->dso,         filter->symbol,
		filter->text, filter->data_dso, filter->data_symbol, filter->srcline
	};
	const uint32_t numbers[] = {
		query->event,          filter->thread,
		filter->process,       filter->has_cpu,
		filter->cpu,           filter->state,
		filter->kernel_only,   filter->text_in_code,
		filter->text_in_tasks, filter->hide_kernel,
		filter->hide_user,     filter->show_idle,
		filter->has_machine,   (uint32_t)filter->machine,
	};
	uint64_t hash = hash_bytes(numbers, sizeof numbers);

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		hash = hash_mix(hash, texts[i] ? hash_string(texts[i]) + 1 : 0);
	return hash;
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

void timeline_fill(struct timeline_cache *cache, struct namer *namer, const struct query *query,
		   struct result *result)
{
	CLEANUP(sieve_deinit) struct sieve sieve;
	struct interner kept = INTERNER_OF(struct known_slice);

	sieve_init(&sieve, namer, query, false);
	if (cache->filter_hash != hash_filter(query))
		interner_clear(&cache->amounts);
	for (size_t i = 0; i < profile_slice_count(namer->profile); i++) {
		struct slice slice = profile_slice(namer->profile, i);
		uint32_t id = interner_find(&cache->amounts, &slice.serial, sizeof slice.serial);
		struct amount amount =
			id ? ((struct known_slice *)interner_at(&cache->amounts, id))->amount
			   : measure(&sieve, &slice);

		if (slice.serial && (id || !namer->waiting))
			((struct known_slice *)intern_entry(&kept, &slice.serial,
							    sizeof slice.serial))
				->amount = amount;
		if (span_length(slice.span))
			vec_push(&result->timeline, { slice.span, amount });
	}
	interner_clear(&cache->amounts);
	*cache = (struct timeline_cache){ hash_filter(query), kept };
}
