#include "query/slice_totals.h"

enum {
	SMALL_TABLES = 4096 /* entries */
};

struct destination {
	struct totals_cache *totals_cache;
	struct slice_totals *totals;
};

static void forget_totals(struct totals_cache *totals_cache, bool keep_used)
{
	struct u64map kept = { 0 };

	u64map_foreach(slot, &totals_cache->kept) {
		struct slice_totals *totals = slot->pointer;

		if (keep_used && totals->used) {
			totals->used = false;
			u64map_set_pointer(&kept, totals->serial, totals);
		} else {
			vec_free(&totals->entries);
			free(totals);
		}
	}
	u64map_deinit(&totals_cache->kept);
	totals_cache->kept = kept;
	vec_free(&totals_cache->uncached.entries);
}

void totals_cache_deinit(struct totals_cache *totals_cache)
{
	forget_totals(totals_cache, false);
	interner_clear(&totals_cache->keys);
	filter_cache_deinit(&totals_cache->filter);
}

bool rows_count_callers(const struct query *query)
{
	return !shape_has_keys(query->shape) || query->traces ||
	       (query->totals && sort_keys_tell_code(&query->keys));
}

/* A list shows no inlined functions unless it is searched, so it need not wait for DWARF. */
static enum path_depth depth_for(const struct query *query)
{
	if (!shape_has_keys(query->shape) || query->chains)
		return PATH_OF_INLINES;
	/* The summary tells how many samples pass by any frame, though the rows may not. */
	return rows_count_callers(query) || filter_tests_code(&query->filter) ? PATH_OF_STACKS
									      : PATH_OF_LEAVES;
}

void totals_cache_begin(struct totals_cache *totals_cache, struct namer *namer,
			const struct query *query)
{
	bool has_keys = shape_has_keys(query->shape);
	bool by_task = query->shape == SHAPE_STACKS || query->leaders || query->process_level ||
		       (has_keys && sort_keys_tell_tasks(&query->keys));
	bool by_cause = has_keys && sort_keys_groups(&query->keys) & FACTS_OF_CAUSE;
	bool by_cpu = has_keys && sort_keys_groups(&query->keys) & FACTS_OF_CPU;

	if (filter_cache_begin(&totals_cache->filter, namer, query, depth_for(query)) &&
	    by_task == totals_cache->by_task && by_cause == totals_cache->by_cause &&
	    by_cpu == totals_cache->by_cpu)
		return;
	forget_totals(totals_cache, false);
	interner_clear(&totals_cache->keys);
	totals_cache->keys = INTERNER_OF(struct known_key);
	totals_cache->by_task = by_task;
	totals_cache->by_cause = by_cause;
	totals_cache->by_cpu = by_cpu;
	totals_cache->first_size = 0;
}

void totals_cache_end(struct totals_cache *totals_cache)
{
	const struct filter_cache *cache = &totals_cache->filter;
	size_t size = interner_count(&totals_cache->keys) + interner_count(&cache->paths);

	if (!totals_cache->first_size)
		totals_cache->first_size = size;
	/* The tables keep what has left the window, so they are rebuilt once they have tripled. */
	if (!cache->query->quick || cache->namer->waiting ||
	    size > 3 * totals_cache->first_size + SMALL_TABLES)
		totals_cache_deinit(totals_cache);
	else
		forget_totals(totals_cache, true);
}

static struct entry_key key_for(const struct totals_cache *totals_cache,
				const struct cell_key *cell, struct cell_match outcome)
{
	return (struct entry_key){
		.path = outcome.path,
		.context = totals_cache->by_task ? cell->context : 0,
		.cause = totals_cache->by_cause ? outcome.cause : 0,
		.cpu = totals_cache->by_cpu ? cell->cpu : 0,
		.by_self = outcome.match == MATCH_BY_SELF,
		.task_has_text = outcome.task_has_text,
	};
}

const struct known_key *totals_cache_find(struct totals_cache *totals_cache,
					  const struct cell_key *cell)
{
	struct cell_match outcome = filter_cache_match(&totals_cache->filter, cell);
	struct entry_key key = key_for(totals_cache, cell, outcome);
	uint32_t id = outcome.match >= MATCH_BY_CALLER
			      ? interner_find(&totals_cache->keys, &key, sizeof key)
			      : 0;

	return id ? interner_at(&totals_cache->keys, id) : NULL;
}

static struct amount *slice_entry_for(struct totals_cache *totals_cache,
				      struct slice_totals *totals, const struct cell_key *cell,
				      struct cell_match outcome)
{
	struct entry_key key = key_for(totals_cache, cell, outcome);
	uint32_t id = intern(&totals_cache->keys, &key, sizeof key);
	struct known_key *known = interner_at(&totals_cache->keys, id);

	if (known->in_slice >= totals->entries.count ||
	    totals->entries.items[known->in_slice].key != id) {
		known->in_slice = (uint32_t)totals->entries.count;
		vec_push(&totals->entries, { id });
	}
	return &totals->entries.items[known->in_slice].amount;
}

static void count_estimates(const struct namer *namer, struct summary *summary,
			    const struct cell_key *cell, const struct amount *amount)
{
	struct location leaf = namer_location(namer, cell->leaf);

	if (cell->is_estimate)
		amount_add(&summary->drawn, amount);
	summary->grain = MAX(summary->grain, cell_key_grain(cell));
	if (!leaf.dso && leaf.offset == LABEL_NOT_SAMPLED)
		summary->weight_without_stack += amount->weight;
}

static void add_cell(void *context, const struct cell_key *cell, const struct amount *amount)
{
	const struct destination *into = context;
	struct summary *summary = &into->totals->summary;
	struct cell_match outcome = filter_cache_match(&into->totals_cache->filter, cell);

	if (outcome.match == MATCH_NONE &&
	    filter_cache_hides_wait(&into->totals_cache->filter, cell))
		return;
	amount_add(outcome.match == MATCH_IDLE ? &summary->idle : &summary->all, amount);
	if (outcome.match < MATCH_BY_CALLER)
		return;
	summary->thinned |= cell->resampled;
	amount_add(&summary->matched, amount);
	if (query_is_of_waits(into->totals_cache->filter.query))
		count_estimates(into->totals_cache->filter.namer, summary, cell, amount);
	amount_add(slice_entry_for(into->totals_cache, into->totals, cell, outcome), amount);
	if (outcome.match < least_match_shown(into->totals_cache->filter.query))
		return;
	amount_add(&summary->shown, amount);
	summary->endings[cell->ending] += amount->samples;
	if (outcome.of_guest)
		summary->guest_weight += amount->weight;
	else if (outcome.in_kernel)
		summary->kernel_weight += amount->weight;
}

static void count_taken(struct summary *summary, const struct slice *slice,
			const struct query *query)
{
	vec_foreach(cell, &slice->cells[MEASURE_SAMPLES])
		summary->taken[cell->key.event] += cell->count;
	if (query_is_of_waits(query))
		vec_foreach(cell, &slice->cells[MEASURE_WAITS])
			summary->waits_taken += cell->count;
}

static void fill(struct totals_cache *totals_cache, struct slice_totals *totals,
		 const struct slice *slice, size_t subsample_size)
{
	const struct query *query = totals_cache->filter.query;
	struct destination into = { totals_cache, totals };
	CLEANUP(subsampler_deinit)
	struct subsampler subsampler = { &totals_cache->filter, &totals->summary, add_cell, &into };

	*totals = (struct slice_totals){ .entries = totals->entries,
					 .serial = slice->serial,
					 .subsample_size = subsample_size };
	totals->entries.count = 0;
	count_taken(&totals->summary, slice, query);
	if (subsample_size) {
		subsample(&subsampler, slice, subsample_size);
		return;
	}
	vec_foreach(cell, &slice->cells[query->measure]) {
		struct amount amount = cell_amount(cell);

		if (query_counts_cell(query, cell))
			add_cell(&into, &cell->key, &amount);
		namer_count_step(totals_cache->filter.namer);
	}
}

const struct slice_totals *totals_cache_get(struct totals_cache *totals_cache,
					    const struct slice *slice, size_t subsample_size)
{
	if (!slice->serial || !totals_cache->filter.query->quick) {
		fill(totals_cache, &totals_cache->uncached, slice, subsample_size);
		return &totals_cache->uncached;
	}
	struct slice_totals *totals = u64map_get_pointer(&totals_cache->kept, slice->serial);

	if (!totals)
		u64map_set_pointer(&totals_cache->kept, slice->serial,
				   totals = xcalloc(1, sizeof *totals));
	if (!totals->serial || totals->subsample_size != subsample_size)
		fill(totals_cache, totals, slice, subsample_size);
	totals->used = true;
	return totals;
}
