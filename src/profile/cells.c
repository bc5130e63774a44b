#include "profile/cells.h"

#include "base/number.h"

#include <assert.h>

enum {
	BYTE_VALUES = 256,
	FEW_CELLS = 24,
};

/* The order of a cell. Its context comes early, so that thinning mostly stays within one thread. */
struct rank {
	uint64_t high, low;
};

static inline struct rank rank_of(const struct cell_key *key)
{
	uint64_t flags =
		key->ending << 3 | key->is_open << 2 | key->is_estimate << 1 | key->resampled;

	return (struct rank){
		(uint64_t)key->event << 56 | (uint64_t)key->context << 24 | key->callers >> 8,
		(uint64_t)key->callers << 56 | (uint64_t)key->leaf << 24 | key->cpu << 8 | flags
	};
}

static bool precedes(struct rank a, struct rank b)
{
	return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static void sort_few(struct cell *cells, size_t count)
{
	struct rank ranks[FEW_CELLS];

	for (size_t i = 0, at; i < count; i++) {
		struct cell cell = cells[i];
		struct rank rank = rank_of(&cell.key);

		for (at = i; at && precedes(rank, ranks[at - 1]); at--) {
			cells[at] = cells[at - 1];
			ranks[at] = ranks[at - 1];
		}
		cells[at] = cell;
		ranks[at] = rank;
	}
}

/* The highest eight bits of the ranks in which some cells differ. */
struct digit {
	bool is_high;
	unsigned shift;
};

static bool find_digit(const struct cell *cells, size_t count, struct digit *digit)
{
	struct rank first = rank_of(&cells->key), differing = { 0 };

	for (size_t i = 1; i < count; i++) {
		struct rank rank = rank_of(&cells[i].key);

		differing.high |= rank.high ^ first.high;
		differing.low |= rank.low ^ first.low;
	}
	digit->is_high = differing.high;
	digit->shift = MAX(highest_bit(differing.high ? differing.high : differing.low), 7) - 7;
	return differing.high || differing.low;
}

static uint8_t digit_of(const struct cell *cell, struct digit digit)
{
	struct rank rank = rank_of(&cell->key);

	return (uint8_t)((digit.is_high ? rank.high : rank.low) >> digit.shift);
}

/* A radix sort in place, as qsort() took a quarter of all the time on a large machine. */
static void sort_cells(struct cell *cells, size_t count)
{
	size_t next[BYTE_VALUES], ends[BYTE_VALUES];
	struct digit digit;

	if (count <= FEW_CELLS) {
		sort_few(cells, count);
		return;
	}
	if (!find_digit(cells, count, &digit))
		return;
	memset(ends, 0, sizeof ends);
	for (size_t i = 0; i < count; i++)
		ends[digit_of(&cells[i], digit)]++;
	for (size_t value = 0, start = 0; value < BYTE_VALUES; start = ends[value++]) {
		next[value] = start;
		ends[value] += start;
	}
	for (size_t value = 0, start = 0; value < BYTE_VALUES; start = ends[value++]) {
		/* Each swap puts one cell in its place, and none waits for the one before. */
		while (next[value] < ends[value]) {
			for (size_t at = next[value]; at < ends[value]; at++) {
				struct cell cell = cells[at],
					    *place = &cells[next[digit_of(&cell, digit)]++];

				cells[at] = *place;
				*place = cell;
			}
		}
		if (ends[value] - start > 1)
			sort_cells(cells + start, ends[value] - start);
	}
}

/* Shrinking in place would leave a hole a little too small for any new slice, again and again. */
static void move_to_fit(cell_vec *cells)
{
	struct cell *old = cells->items;

	cells->items = xcopy(old, cells->count * sizeof *old);
	cells->capacity = cells->count;
	free(old);
}

static void combine(cell_vec *cells)
{
	size_t kept = 0;

	sort_cells(cells->items, cells->count);
	vec_foreach(cell, cells) {
		struct cell *last = kept ? &cells->items[kept - 1] : NULL;

		if (last && memcmp(&last->key, &cell->key, sizeof cell->key) == 0)
			cell_add(last, cell);
		else
			cells->items[kept++] = *cell;
	}
	cells->count = kept;
}

void cells_combine(cell_vec *cells)
{
	combine(cells);
	move_to_fit(cells);
}

/*
 * Returns a weight such that the heavier cells, plus the runs of lighter ones that add up to it,
 * number at most `target`.
 */
static double find_threshold(const struct cell *cells, size_t count, size_t target)
{
	double threshold = 0;

	for (int round = 0; round < 6; round++) {
		double light = 0;
		size_t heavy = 0;

		for (size_t i = 0; i < count; i++) {
			if (round && (double)cells[i].weight >= threshold)
				heavy++;
			else
				light += (double)cells[i].weight;
		}
		if (heavy >= target)
			break;
		threshold = light / (double)(target - heavy);
	}
	return threshold;
}

static void merge_into_run(struct cell *run, const struct cell *cell,
			   unsigned short random_state[3])
{
	cell_add(run, cell);
	if (erand48(random_state) * (double)run->weight < (double)cell->weight)
		run->key = cell->key;
	run->key.resampled = true;
}

/* Thins one event's cells into `out`, which may be where they are, and returns its end. */
static struct cell *thin_event(const struct cell *cells, size_t count, size_t target,
			       struct cell *out, unsigned short random_state[3])
{
	double threshold = count > target ? find_threshold(cells, count, target) : 0;
	struct cell *run = NULL;

	for (size_t i = 0; i < count; i++) {
		bool light = (double)cells[i].weight < threshold;

		if (light && run) {
			merge_into_run(run, &cells[i], random_state);
			if ((double)run->weight >= threshold)
				run = NULL;
		} else {
			if (light)
				run = out;
			*out++ = cells[i];
		}
	}
	return out;
}

__attribute__((pure)) static uint64_t total_weight(const cell_vec *cells)
{
	uint64_t total = 0;

	vec_foreach(cell, cells)
		total += cell->weight;
	return total;
}

void cells_thin(cell_vec *cells, size_t target, unsigned short random_state[3])
{
	combine(cells);
	__attribute__((unused)) uint64_t weight_before = total_weight(cells);
	struct cell *out = cells->items;

	for (size_t start = 0, end = 0; start < cells->count; start = end) {
		while (end < cells->count &&
		       cells->items[end].key.event == cells->items[start].key.event)
			end++;
		size_t share = MAX(1, target * (end - start) / cells->count);

		out = thin_event(cells->items + start, end - start, share, out, random_state);
	}
	cells->count = (size_t)(out - cells->items);
	assert(total_weight(cells) == weight_before);
	move_to_fit(cells);
}
