#include "profile/wait_changes.h"

#include "base/clock.h"
#include "base/number.h"

/* A change looks through the cells of each slice, which must not take long. */
#define ALWAYS_CHANGED_FOR MINUTE

enum {
	MOST_CELLS_SEARCHED = 50000
};

/* The part of the weight that lies before that time. The parts of all slices add up exactly. */
static uint64_t weight_until(const struct wait_change *change, uint64_t time)
{
	uint64_t length = span_length(change->span),
		 part = span_overlap(change->span, (struct span){ 0, time });

	if (part == length || change->weight == length)
		return part == length ? change->weight : part;
	return (uint64_t)((double)change->weight * (double)part / (double)length);
}

static struct cell part_in(const struct wait_change *change, struct span slice)
{
	return (struct cell){
		change->to,
		.count = change->span.from >= slice.from ? change->count : 0,
		.longest = cell_code_of_length(change->longest),
		.weight = weight_until(change, slice.to) - weight_until(change, slice.from),
	};
}

/* Moves as much of `wanted` as the cell has into `taken`. */
static void take_from(struct cell *cell, const struct cell *wanted, struct cell *taken)
{
	uint64_t weight = MIN(cell->weight, wanted->weight - taken->weight);
	uint64_t count = MIN((uint64_t)cell->count, (uint64_t)(wanted->count - taken->count));

	cell->weight -= weight;
	cell->count -= count;
	taken->weight += weight;
	taken->count += count;
	if (!cell->weight)
		cell->longest = 0;
}

static void change_open(struct profile *profile, const struct wait_change *change)
{
	struct interner *cells = &profile->open_cells[MEASURE_WAITS];
	struct cell part = part_in(change, profile->open.span);

	if (change->from.leaf) {
		struct cell wanted = part;

		part.count = part.weight = 0;
		take_from(intern_entry(cells, &change->from, sizeof change->from), &wanted, &part);
	}
	if (change->to.leaf)
		cell_add(intern_entry(cells, &change->to, sizeof change->to), &part);
}

/* What thinning has given to another cell stays there, so that totals hold. */
static void change_closed(struct profile *profile, struct slice *slice,
			  const struct wait_change *change)
{
	cell_vec *cells = &slice->cells[MEASURE_WAITS];
	struct cell part = part_in(change, slice->span), wanted = part;

	if (change->from.leaf) {
		part.count = part.weight = 0;
		for (size_t i = cells->count; part.weight < wanted.weight && i-- > 0;) {
			if (memcmp(&cells->items[i].key, &change->from, sizeof change->from) != 0)
				continue;
			take_from(&cells->items[i], &wanted, &part);
			if (!cells->items[i].weight) {
				cells->items[i] = cells->items[--cells->count];
				profile->closed_cells--;
			}
		}
	}
	if (change->to.leaf && part.weight) {
		vec_push(cells, part);
		profile->closed_cells++;
	}
	slice->serial = ++profile->last_serial;
}

static void apply(struct profile *profile, const struct wait_change *change)
{
	if (span_overlap(change->span, profile->open.span))
		change_open(profile, change);
	for (size_t i = profile->slices.count;
	     i-- > 0 && profile->slices.items[i].span.to > change->span.from;)
		if (span_overlap(change->span, profile->slices.items[i].span))
			change_closed(profile, &profile->slices.items[i], change);
}

void profile_change_wait(struct profile *profile, const struct wait_change *change)
{
	if (!span_length(change->span))
		return;
	if (profile->is_being_read &&
	    (profile->late_changes.count || change->span.from < profile->open.span.from))
		vec_push(&profile->late_changes, *change);
	else
		apply(profile, change);
}

uint64_t profile_changeable_from(const struct profile *profile, uint64_t wanted)
{
	uint64_t recent = subtract_or_zero(profile_now(profile), ALWAYS_CHANGED_FOR);
	size_t cells = 0;

	for (size_t i = profile->slices.count; i-- > 0 && wanted < recent;) {
		const struct slice *slice = &profile->slices.items[i];

		cells += slice->cells[MEASURE_WAITS].count;
		if (cells > MOST_CELLS_SEARCHED)
			return CLAMP(slice->span.to, wanted, recent);
	}
	return wanted;
}

void profile_catch_up_on_waits(struct profile *profile)
{
	vec_foreach(change, &profile->late_changes)
		apply(profile, change);
	vec_free(&profile->late_changes);
}
