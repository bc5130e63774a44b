#include "query/draw.h"

#include "base/number.h"

static void take_all(const struct draw *draw, const struct cell *cells, const uint32_t *members,
		     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct amount amount = cell_amount(&cells[members[i]]);

		draw->take(draw->context, &cells[members[i]].key, &amount);
	}
}

/* What steps `from` to `to` of `steps` get of a whole. All of them add up to it exactly. */
static uint64_t part(uint64_t whole, size_t from, size_t to, size_t steps)
{
	return whole / steps * (to - from) + whole % steps * to / steps -
	       whole % steps * from / steps;
}

static void take_some(const struct draw *draw, const struct slice *slice, const uint32_t *members,
		      struct amount whole, size_t steps)
{
	uint64_t step = whole.weight / steps, passed = 0;
	uint64_t first = hash_mix(1, slice->span.to) % step;

	for (size_t taken = 0; taken < steps; members++) {
		const struct cell *cell = &slice->cells.items[*members];

		passed += cell->weight;
		if (passed <= first + taken * step)
			continue;
		size_t reached = MIN(steps, (passed - first - 1) / step + 1);
		struct amount amount = {
			part(whole.samples, taken, reached, steps),
			part(whole.weight, taken, reached, steps),
			(double)step * (double)step + cell_amount(cell).variance,
		};

		draw->take(draw->context, &cell->key, &amount);
		taken = reached;
	}
	draw->summary->estimated = true;
}

void draw_from(struct draw *draw, const struct slice *slice, size_t count)
{
	struct amount sums[PASSAGES] = { 0 };
	unsigned event = draw->sieve->query->event;

	for (size_t passage = 0; passage < PASSAGES; passage++) {
		vec_reserve(&draw->members[passage], slice->cells.count);
		draw->members[passage].count = 0;
	}
	for (uint32_t at = 0; at < slice->cells.count; at++) {
		const struct cell *cell = &slice->cells.items[at];

		if (cell->key.event != event) {
			draw->summary->taken[cell->key.event] += cell->count;
			continue;
		}
		enum passage passage = sieve_glance(draw->sieve, &cell->key);

		sums[passage].samples += cell->count;
		sums[passage].weight += cell->weight;
		draw->members[passage].items[draw->members[passage].count++] = at;
	}
	amount_add(&draw->summary->idle, &sums[PASSAGE_IDLE]);
	amount_add(&draw->summary->all, &sums[PASSAGE_NONE]);
	for (size_t passage = 0; passage < PASSAGES; passage++) {
		const uint32_t *members = draw->members[passage].items;

		draw->summary->taken[event] += sums[passage].samples;
		if (passage < PASSAGE_BY_CALLER)
			continue;
		if (draw->members[passage].count <= count || sums[passage].weight < count)
			take_all(draw, slice->cells.items, members, draw->members[passage].count);
		else
			take_some(draw, slice, members, sums[passage], count);
	}
}

void draw_deinit(struct draw *draw)
{
	for (size_t passage = 0; passage < PASSAGES; passage++)
		vec_free(&draw->members[passage]);
}
