#include "profile/budget.h"

#include "base/number.h"

#include <assert.h>

enum {
	FAVOURED_FACTOR = 8, /* a recent or held slice keeps this many times more cells */
	INTERVALS_SHARE = 4, /* they may take one part in so many of the budget */
};

struct marks {
	uint8_t *locations, *stacks, *contexts, *wait_details, *strings;
};

static size_t intervals_bytes(const struct profile *profile)
{
	return profile->intervals[MEASURE_SAMPLES].bytes + profile->intervals[MEASURE_WAITS].bytes;
}

size_t profile_bytes(const struct profile *profile)
{
	return (profile->closed_cells + slice_cell_count(&profile->reference)) *
		       sizeof(struct cell) +
	       profile->slices.count * sizeof(struct slice) +
	       interner_bytes(&profile->open_cells[MEASURE_SAMPLES]) +
	       interner_bytes(&profile->open_cells[MEASURE_WAITS]) +
	       interner_bytes(&profile->locations) + interner_bytes(&profile->stacks) +
	       interner_bytes(&profile->contexts) + interner_bytes(&profile->wait_details) +
	       intervals_bytes(profile) + profile->strings.bytes + profile->dso_bytes;
}

static void mark_stack(const struct profile *profile, uint32_t id, struct marks *marks)
{
	while (id && !marks->stacks[id]) {
		const struct stack_node *node = interner_at(&profile->stacks, id);

		marks->stacks[id] = marks->locations[node->location] = 1;
		id = node->parent;
	}
}

static void mark_key(const struct profile *profile, const struct cell_key *key, struct marks *marks)
{
	marks->contexts[key->context] = marks->locations[key->leaf] = 1;
	mark_stack(profile, key->callers, marks);
}

static void mark_cells(const struct profile *profile, const cell_vec *cells, struct marks *marks)
{
	vec_foreach(cell, cells)
		mark_key(profile, &cell->key, marks);
}

static void mark_context(const struct profile *profile, const struct context *context,
			 struct marks *marks)
{
	marks->strings[context->comm] = marks->strings[context->process_name] = 1;
	marks->strings[context->cgroup] = marks->locations[context->data] = 1;
	marks->strings[context->command_line] = 1;
	if (!context->wait)
		return;
	const struct wait_details *details = interner_at(&profile->wait_details, context->wait);

	marks->wait_details[context->wait] = marks->locations[details->lock] = 1;
	marks->strings[details->waker_name] = marks->strings[details->resource] = 1;
	mark_stack(profile, details->waker_stack, marks);
}

static void mark_slice(const struct profile *profile, const struct slice *slice,
		       struct marks *marks)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		mark_cells(profile, &slice->cells[measure], marks);
}

void profile_sweep(struct profile *profile, const cell_vec *in_use, struct u64map *dsos)
{
	auto_free uint8_t *locations = xcalloc(profile->locations.limit, 1);
	auto_free uint8_t *stacks = xcalloc(profile->stacks.limit, 1);
	auto_free uint8_t *contexts = xcalloc(profile->contexts.limit, 1);
	auto_free uint8_t *strings = xcalloc(strpool_limit(&profile->strings), 1);
	auto_free uint8_t *wait_details = xcalloc(profile->wait_details.limit, 1);
	struct marks marks = { locations, stacks, contexts, wait_details, strings };

	assert(!profile->is_being_read);
	mark_cells(profile, in_use, &marks);
	mark_slice(profile, &profile->reference, &marks);
	for (size_t i = 0; i < profile_slice_count(profile); i++) {
		struct slice slice = profile_slice(profile, i);

		mark_slice(profile, &slice, &marks);
	}
	for (enum measure measure = 0; measure < MEASURES; measure++)
		vec_foreach(chunk, &profile->intervals[measure].chunks)
			interval_chunk_foreach(interval, chunk)
				mark_key(profile, &interval->key, &marks);
	for (uint32_t id = 1; id < profile->contexts.limit; id++)
		if (contexts[id])
			mark_context(profile, interner_at(&profile->contexts, id), &marks);
	for (uint32_t id = 1; id < profile->locations.limit; id++)
		if (locations[id])
			u64map_set(dsos,
				   ((const struct location *)interner_at(&profile->locations, id))
					   ->dso,
				   1);
	interner_retain(&profile->locations, locations);
	interner_retain(&profile->stacks, stacks);
	interner_retain(&profile->contexts, contexts);
	interner_retain(&profile->wait_details, wait_details);
	strpool_retain(&profile->strings, strings);
	profile->generation++;
}

static size_t allowance(const struct profile *profile, const struct slice *slice, size_t level)
{
	bool favoured = profile_now(profile) - slice->span.to < profile->settings.fine_for;

	for (size_t i = 0; i < MAX_HELD; i++)
		favoured |= slice->span.from < profile->held[i].to &&
			    profile->held[i].from < slice->span.to;
	return favoured ? FAVOURED_FACTOR * level : level;
}

/* Returns the most cells that an ordinary slice may keep, if all are to keep `target` in total. */
static size_t find_level(const struct profile *profile, size_t target)
{
	size_t low = 1, high = MAX(target, 1);

	while (low < high) {
		size_t level = high - (high - low) / 2, kept = 0;

		vec_foreach(slice, &profile->slices)
			kept += MIN(slice_cell_count(slice), allowance(profile, slice, level));
		if (kept <= target)
			low = level;
		else
			high = level - 1;
	}
	return low;
}

static void thin(struct profile *profile, size_t target)
{
	size_t level = find_level(profile, target);

	assert(!profile->is_being_read);
	profile->closed_cells = 0;
	vec_foreach(slice, &profile->slices) {
		size_t count = slice_cell_count(slice), allowed = allowance(profile, slice, level);

		for (cell_vec *cells = slice->cells; cells < slice->cells + MEASURES; cells++)
			if (count > allowed && cells->count)
				cells_thin(cells, MAX(1, allowed * cells->count / count),
					   profile->random_state);
		profile->closed_cells += slice_cell_count(slice);
	}
}

/* Each log keeps its share of the bytes. */
static void fit_intervals(struct profile *profile, size_t bytes)
{
	double share = (double)bytes / (double)MAX(intervals_bytes(profile), 1);

	for (enum measure measure = 0; share < 1 && measure < MEASURES; measure++)
		interval_log_fit(&profile->intervals[measure], measure,
				 (size_t)(share * (double)profile->intervals[measure].bytes),
				 profile_now(profile), profile->random_state);
}

void profile_trim_intervals(struct profile *profile)
{
	uint64_t from = subtract_or_zero(profile_now(profile), profile->settings.intervals_for);

	assert(!profile->is_being_read);
	for (size_t i = 0; i < MAX_HELD; i++)
		if (span_length(profile->held[i]))
			from = MIN(from, profile->held[i].from);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		interval_log_forget(&profile->intervals[measure], from);
	fit_intervals(profile, profile->settings.budget / INTERVALS_SHARE);
}

bool profile_thin(struct profile *profile)
{
	/* Going well below the budget makes this rare. */
	size_t goal = profile->settings.budget / 4 * 3;

	if (profile_bytes(profile) <= goal)
		return false;
	struct slice open = profile_slice(profile, profile->slices.count);

	if (slice_cell_count(&open) > profile->closed_cells / 4)
		profile_cut(profile);
	double share = 0.95 * (double)goal / (double)profile_bytes(profile);

	/* They hold on to stacks too. */
	if (intervals_bytes(profile) > profile->closed_cells * sizeof(struct cell))
		fit_intervals(profile, (size_t)(share * (double)intervals_bytes(profile)));
	thin(profile, (size_t)(share * (double)profile->closed_cells));
	return true;
}
