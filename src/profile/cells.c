#include "profile/cells.h"

#include "base/number.h"

#include <assert.h>

/* By context first, so that thinning mostly trades weight within one thread. */
static int compare_cells(const void *a, const void *b)
{
	const struct cell_key *x = a, *y = b;

	if (x->event != y->event)
		return COMPARE(x->event, y->event);
	if (x->context != y->context)
		return COMPARE(x->context, y->context);
	if (x->callers != y->callers)
		return COMPARE(x->callers, y->callers);
	return x->leaf != y->leaf ? COMPARE(x->leaf, y->leaf) : memcmp(x, y, sizeof *x);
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

	vec_sort(cells, compare_cells);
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
