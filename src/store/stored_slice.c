#include "store/stored_slice.h"

#include "base/number.h"
#include "base/text.h"
#include "base/u64map.h"

enum {
	MOST_SHORTAGES = 32, /* of one slice */
	LEAST_OF_STRATUM =
		2, /* a process that is due fewer cells is thinned with the other small ones */
};

void stored_slice_deinit(struct stored_slice *stored)
{
	slice_free_cells(&stored->slice);
	vec_foreach(shortage, &stored->shortages)
		free(shortage->cgroup);
	vec_free(&stored->shortages);
}

void stored_slices_free(stored_slice_vec *slices)
{
	vec_foreach(stored, slices)
		stored_slice_deinit(stored);
	vec_free(slices);
}

static void add_shortage(struct stored_slice *stored, const struct shortage *more, uint64_t length)
{
	double part = length ? (double)length / (double)span_length(more->span) : 0;
	size_t at = 0;

	while (at < stored->shortages.count &&
	       !text_equal(stored->shortages.items[at].cgroup, more->cgroup))
		at++;
	if (at == MOST_SHORTAGES || !length)
		return;
	if (at == stored->shortages.count)
		vec_push(&stored->shortages, { .cgroup = xstrdup(more->cgroup) });
	struct shortage *sum = &stored->shortages.items[at];

	sum->span.to += length;
	sum->denied += part < 1 ? (uint64_t)(part * (double)more->denied) : more->denied;
	sum->wanted += part < 1 ? (uint64_t)(part * (double)more->wanted) : more->wanted;
	sum->quota = more->quota;
	sum->period = more->period;
}

static void append_cells(struct slice *to, const struct slice *from)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		vec_foreach(cell, &from->cells[measure])
			if (cell->weight)
				vec_push(&to->cells[measure], *cell);
	slice_add_counters(to, from);
}

struct stored_slice stored_slice_make(const struct slice *slice,
				      const struct conditions *conditions, uint64_t wall)
{
	uint64_t length = span_length(slice->span);
	struct stored_slice stored = {
		.slice = { { wall, wall + length }, .absent_events = slice->absent_events },
		.watched = length - conditions_unwatched(conditions, slice->span),
		.waits_lost = conditions_lost(conditions, slice->span),
	};

	append_cells(&stored.slice, slice);
	vec_foreach(period, &conditions->watches)
		if (span_overlap(period->span, slice->span))
			stored.watch = period->kind;
	vec_foreach(shortage, &conditions->shortages)
		if (span_overlap(shortage->span, slice->span))
			add_shortage(&stored, shortage, span_overlap(shortage->span, slice->span));
	return stored;
}

void stored_slice_list_conditions(const struct stored_slice *stored, struct conditions *conditions)
{
	uint64_t from = stored->slice.span.from;

	if (stored->watched && conditions->watches.count &&
	    vec_last(&conditions->watches).span.to == from &&
	    vec_last(&conditions->watches).kind == stored->watch)
		vec_last(&conditions->watches).span.to += stored->watched;
	else if (stored->watched)
		vec_push(&conditions->watches, { { from, from + stored->watched }, stored->watch });
	if (stored->waits_lost)
		vec_push(&conditions->losses, { from, from + stored->waits_lost });
	vec_foreach(shortage, &stored->shortages) {
		vec_push(&conditions->shortages, *shortage);
		vec_last(&conditions->shortages).span =
			(struct span){ from, from + shortage->span.to };
		vec_last(&conditions->shortages).cgroup = xstrdup(shortage->cgroup);
	}
}

size_t stored_slices_cell_count(const stored_slice_vec *slices)
{
	size_t count = 0;

	vec_foreach(stored, slices)
		count += slice_cell_count(&stored->slice);
	return count;
}

/* The cells of one event and process, or of its idle time. Weight moves only within a stratum. */
struct stratum {
	struct stratum_key {
		uint64_t process;
		uint32_t event, is_idle;
	} key;
	cell_vec cells;
	double weight;
};

static struct stratum_key stratum_of(const struct cell *cell, const struct context *contexts)
{
	const struct context *context = &contexts[cell->key.context];

	return (struct stratum_key){ context->is_idle ? 0 : context->process, cell->key.event,
				     context->is_idle };
}

static void add_to_stratum(struct interner *strata, struct stratum_key key, const struct cell *cell)
{
	struct stratum *stratum = intern_entry(strata, &key, sizeof key);

	vec_push(&stratum->cells, *cell);
	stratum->weight += (double)cell->weight;
}

/* The cells that one unit of each event's busy weight is due. An event's part goes by its cells. */
static void find_dues(const cell_vec *cells, const struct context *contexts, size_t target,
		      double dues[MAX_EVENTS])
{
	double weights[MAX_EVENTS] = { 0 }, counts[MAX_EVENTS] = { 0 }, busy = 0;

	vec_foreach(cell, cells) {
		if (contexts[cell->key.context].is_idle)
			continue;
		weights[cell->key.event] += (double)cell->weight;
		counts[cell->key.event]++;
		busy++;
	}
	for (size_t event = 0; event < MAX_EVENTS; event++)
		dues[event] = weights[event] > 0
				      ? (double)target * counts[event] / busy / weights[event]
				      : 0;
}

static size_t due_of(const struct stratum *stratum, const double dues[MAX_EVENTS])
{
	return stratum->key.is_idle ? LEAST_OF_STRATUM
				    : (size_t)(dues[stratum->key.event] * stratum->weight + 0.5);
}

static void thin_cells(cell_vec *cells, const struct context *contexts, size_t target,
		       unsigned short random_state[3])
{
	CLEANUP(interner_clear) struct interner all = INTERNER_OF(struct stratum);
	CLEANUP(interner_clear) struct interner strata = INTERNER_OF(struct stratum);
	double dues[MAX_EVENTS];

	find_dues(cells, contexts, target, dues);
	vec_foreach(cell, cells)
		add_to_stratum(&all, stratum_of(cell, contexts), cell);
	vec_free(cells);
	interner_foreach(struct stratum, stratum, &all) {
		if (due_of(stratum, dues) < LEAST_OF_STRATUM)
			stratum->key.process = 0;
		vec_foreach(cell, &stratum->cells)
			add_to_stratum(&strata, stratum->key, cell);
		vec_free(&stratum->cells);
	}
	interner_foreach(struct stratum, stratum, &strata) {
		cells_thin(&stratum->cells, MAX(due_of(stratum, dues), 1), random_state);
		vec_foreach(cell, &stratum->cells)
			vec_push(cells, *cell);
		vec_free(&stratum->cells);
	}
}

void stored_slice_thin(struct stored_slice *stored, const struct context *contexts, size_t target)
{
	struct slice *slice = &stored->slice;
	/* The same cells are drawn each time that a stored slice is read. */
	uint64_t seed = hash_mix(slice->span.to, target);
	unsigned short random_state[3];

	memcpy(random_state, &seed, sizeof random_state);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		cells_combine(&slice->cells[measure]);
	size_t count = slice_cell_count(slice);

	for (cell_vec *cells = slice->cells; count > target && cells < slice->cells + MEASURES;
	     cells++) {
		thin_cells(cells, contexts, target * cells->count / count, random_state);
		cells_combine(cells);
	}
}

static void merge(struct stored_slice *first, struct stored_slice *next)
{
	append_cells(&first->slice, &next->slice);
	first->slice.span.to = next->slice.span.to;
	first->watch = MAX(first->watch, next->watch);
	first->watched += next->watched;
	first->waits_lost += next->waits_lost;
	vec_foreach(shortage, &next->shortages)
		add_shortage(first, shortage, span_length(shortage->span));
	stored_slice_deinit(next);
}

void stored_slices_coarsen(stored_slice_vec *slices, const struct context *contexts,
			   uint64_t length, size_t target)
{
	size_t kept = 0;

	vec_foreach(next, slices) {
		struct stored_slice *last = kept ? &slices->items[kept - 1] : NULL;

		if (last && last->slice.span.to == next->slice.span.from &&
		    last->slice.span.from / length == next->slice.span.from / length)
			merge(last, next);
		else
			slices->items[kept++] = *next;
	}
	slices->count = kept;
	size_t count = stored_slices_cell_count(slices);

	vec_foreach(stored, slices)
		stored_slice_thin(stored, contexts,
				  count > target ? target * slice_cell_count(&stored->slice) / count
						 : SIZE_MAX);
}
