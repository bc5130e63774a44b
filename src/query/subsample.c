#include "query/subsample.h"

#include "base/number.h"

static void take_all(const struct subsampler *subsampler, const struct cell *cells,
		     const uint32_t *members, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct amount amount = cell_amount(&cells[members[i]]);

		subsampler->take(subsampler->context, &cells[members[i]].key, &amount);
	}
}

/* Returns the share of `whole` for the steps `from` to `to`. The shares add up to it exactly. */
static uint64_t share_of_steps(uint64_t whole, size_t from, size_t to, size_t steps)
{
	return whole / steps * (to - from) + whole % steps * to / steps -
	       whole % steps * from / steps;
}

static void take_some(const struct subsampler *subsampler, const struct slice *slice,
		      const uint32_t *members, struct amount whole, size_t steps)
{
	uint64_t step = whole.weight / steps, passed = 0;
	uint64_t first = hash_mix(1, slice->span.to) % step;

	for (size_t taken = 0; taken < steps; members++) {
		const struct cell *cell =
			&slice->cells[subsampler->cache->query->measure].items[*members];

		passed += cell->weight;
		if (passed <= first + taken * step)
			continue;
		size_t reached = MIN(steps, (passed - first - 1) / step + 1);
		struct amount amount = {
			share_of_steps(whole.samples, taken, reached, steps),
			share_of_steps(whole.weight, taken, reached, steps),
			(double)step * (double)step + cell_amount(cell).variance,
			cell_longest(cell),
		};

		subsampler->take(subsampler->context, &cell->key, &amount);
		taken = reached;
	}
	subsampler->summary->estimated = true;
}

void subsample(struct subsampler *subsampler, const struct slice *slice, size_t count)
{
	struct amount sums[MATCH_KINDS] = { 0 };
	const struct query *query = subsampler->cache->query;
	const cell_vec *cells = &slice->cells[query->measure];

	for (size_t match = 0; match < MATCH_KINDS; match++) {
		vec_reserve(&subsampler->members[match], cells->count);
		subsampler->members[match].count = 0;
	}
	for (uint32_t at = 0; at < cells->count; at++) {
		const struct cell *cell = &cells->items[at];

		if (!query_counts_cell(query, cell))
			continue;
		enum match match = filter_cache_best_match(subsampler->cache, &cell->key);

		if (match == MATCH_NONE && filter_cache_hides_wait(subsampler->cache, &cell->key))
			continue;
		sums[match].samples += cell->count;
		sums[match].weight += cell->weight;
		subsampler->members[match].items[subsampler->members[match].count++] = at;
	}
	amount_add(&subsampler->summary->idle, &sums[MATCH_IDLE]);
	amount_add(&subsampler->summary->all, &sums[MATCH_NONE]);
	for (size_t match = 0; match < MATCH_KINDS; match++) {
		const uint32_t *members = subsampler->members[match].items;

		if (match < MATCH_BY_CALLER)
			continue;
		if (subsampler->members[match].count <= count || sums[match].weight < count)
			take_all(subsampler, cells->items, members,
				 subsampler->members[match].count);
		else
			take_some(subsampler, slice, members, sums[match], count);
	}
}

void subsampler_deinit(struct subsampler *subsampler)
{
	for (size_t match = 0; match < MATCH_KINDS; match++)
		vec_free(&subsampler->members[match]);
}
