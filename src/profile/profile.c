#include "profile/profile.h"

#include "base/number.h"

#include <assert.h>

static uint64_t cut_after(const struct profile *profile, uint64_t time)
{
	uint64_t tick = profile->settings.tick,
		 cut = tick == FOREVER ? FOREVER
				       : time + tick - (time + profile->settings.phase) % tick;

	for (size_t i = 0; i < MAX_MARKS; i++)
		if (profile->settings.marks[i] > time)
			cut = MIN(cut, profile->settings.marks[i]);
	return cut;
}

void profile_init(struct profile *profile, const struct profile_settings *settings)
{
	*profile = (struct profile){
		.settings = *settings,
		.locations = INTERNER_OF(struct location),
		.stacks = INTERNER_OF(struct stack_node),
		.contexts = INTERNER_OF(struct context),
		.wait_details = INTERNER_OF(struct wait_details),
		.open_cells = { INTERNER_OF(struct cell), INTERNER_OF(struct cell) },
		.generation = 1,
		.random_state = { 0x6865, 0x6174, 0x746f },
	};
	profile->next_cut = cut_after(profile, 0);
}

void profile_init_tables(struct profile *profile)
{
	profile_init(profile, &(struct profile_settings){ .tick = FOREVER });
}

void profile_align(struct profile *profile, uint64_t other_at_zero)
{
	profile->settings.is_aligned = true;
	profile->settings.phase = other_at_zero % profile->settings.tick;
	profile->next_cut = cut_after(profile, profile_now(profile));
}

void slice_add_counters(struct slice *sum, const struct slice *other)
{
	sum->lost += other->lost;
	sum->lost_changes += other->lost_changes;
	sum->throttled += other->throttled;
	timing_add(&sum->timing, other->timing);
}

void slice_free_cells(struct slice *slice)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		vec_free(&slice->cells[measure]);
}

static void combine_cells(struct slice *slice)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		cells_combine(&slice->cells[measure]);
}

static void forget_times(struct profile *profile)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		interval_log_deinit(&profile->intervals[measure]);
	conditions_deinit(&profile->conditions);
}

void profile_deinit(struct profile *profile)
{
	forget_times(profile);
	profile_forget(profile, FOREVER);
	vec_free(&profile->slices);
	slice_free_cells(&profile->reference);
	interner_clear(&profile->locations);
	interner_clear(&profile->stacks);
	interner_clear(&profile->contexts);
	interner_clear(&profile->wait_details);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		interner_clear(&profile->open_cells[measure]);
	strpool_deinit(&profile->strings);
}

struct slice profile_slice(const struct profile *profile, size_t index)
{
	if (index < profile->slices.count)
		return profile->slices.items[index];
	struct slice open = profile->open;

	for (enum measure measure = 0; measure < MEASURES; measure++) {
		const struct interner *cells = &profile->open_cells[measure];

		open.cells[measure].count = interner_count(cells);
		open.cells[measure].items = interner_count(cells) ? interner_at(cells, 1) : NULL;
	}
	return open;
}

/* Each length divides the next, so that slices merge into whole blocks. */
static uint64_t length_at_age(const struct profile *profile, uint64_t age)
{
	static const struct {
		uint64_t until, length;
	} tiers[] = {
		{ 5 * MINUTE, SECOND }, { HOUR + MINUTE, 10 * SECOND },
		{ 6 * HOUR, MINUTE },   { DAY, 10 * MINUTE },
		{ 7 * DAY, HOUR },
	};

	if (age < profile->settings.fine_for)
		return profile->settings.tick;
	for (size_t i = 0; i < COUNT_OF(tiers); i++)
		if (age < tiers[i].until)
			return tiers[i].length;
	return DAY;
}

static bool is_kept_boundary(const struct profile *profile, uint64_t time)
{
	for (size_t i = 0; i < MAX_MARKS; i++)
		if (profile->settings.marks[i] == time)
			return true;
	for (size_t i = 0; i < MAX_HELD; i++)
		if (time >= profile->held[i].from && time <= profile->held[i].to)
			return true;
	return false;
}

static bool belong_together(const struct profile *profile, const struct slice *first,
			    const struct slice *next)
{
	uint64_t length = length_at_age(profile, profile_now(profile) - next->span.to);
	uint64_t block = first->span.from / length;

	if (block != (next->span.to - 1) / length || is_kept_boundary(profile, next->span.from))
		return false;
	/* A block is merged once, when all of it is old enough. */
	return length == profile->settings.tick ||
	       length_at_age(profile, subtract_or_zero(profile_now(profile),
						       (block + 1) * length)) == length;
}

static void merge_slice(struct slice *first, struct slice *next)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		vec_foreach(cell, &next->cells[measure])
			vec_push(&first->cells[measure], *cell);
	slice_free_cells(next);
	first->span.to = next->span.to;
	slice_add_counters(first, next);
}

static void age_slices(struct profile *profile)
{
	struct slice *slices = profile->slices.items;
	size_t kept = 0;

	profile->closed_cells = 0;
	for (size_t at = 0, next; at < profile->slices.count; at = next) {
		struct slice slice = slices[at];

		for (next = at + 1; next < profile->slices.count &&
				    belong_together(profile, &slice, &slices[next]);
		     next++)
			merge_slice(&slice, &slices[next]);
		if (next > at + 1) {
			combine_cells(&slice);
			slice.serial = ++profile->last_serial;
		}
		profile->closed_cells += slice_cell_count(&slice);
		slices[kept++] = slice;
	}
	profile->slices.count = kept;
}

static void copy_cells(struct slice *slice)
{
	for (cell_vec *cells = slice->cells; cells < slice->cells + MEASURES; cells++) {
		cells->items = xcopy(cells->items, cells->count * sizeof *cells->items);
		cells->capacity = cells->count;
	}
}

struct profile_snapshot profile_begin_reading(struct profile *profile, bool may_grow)
{
	struct profile_snapshot snapshot = { .reference = &profile->reference,
					     .owns_last = may_grow };

	assert(!profile->is_being_read);
	profile->is_being_read = true;
	for (size_t i = 0; i < profile_slice_count(profile); i++)
		vec_push(&snapshot.slices, profile_slice(profile, i));
	if (may_grow)
		copy_cells(&vec_last(&snapshot.slices));
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		snapshot.intervals[measure].since = profile->intervals[measure].since;
		vec_foreach(chunk, &profile->intervals[measure].chunks)
			vec_push(&snapshot.intervals[measure].chunks, *chunk);
	}
	return snapshot;
}

void profile_end_reading(struct profile *profile, struct profile_snapshot *snapshot)
{
	assert(profile->is_being_read);
	if (snapshot->owns_last)
		slice_free_cells(&vec_last(&snapshot->slices));
	vec_free(&snapshot->slices);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		vec_free(&snapshot->intervals[measure].chunks);
	profile->is_being_read = false;
}

void profile_cut(struct profile *profile)
{
	struct slice slice = profile_slice(profile, profile->slices.count);

	if (!span_length(slice.span))
		return;
	slice.serial = ++profile->last_serial;
	copy_cells(&slice);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		interner_reset(&profile->open_cells[measure]);
	assert(!profile->slices.count || vec_last(&profile->slices).span.to == slice.span.from);
	vec_push(&profile->slices, slice);
	profile->closed_cells += slice_cell_count(&slice);
	profile->open = (struct slice){ .span = { slice.span.to, slice.span.to } };
	if (!profile->is_being_read && !profile->settings.is_aligned)
		age_slices(profile);
}

void profile_advance(struct profile *profile, uint64_t time)
{
	while (profile->next_cut <= time && profile->next_cut != FOREVER) {
		profile->open.span.to = profile->next_cut;
		profile->next_cut = cut_after(profile, profile->next_cut);
		profile_cut(profile);
	}
	profile->open.span.to = MAX(profile->open.span.to, time);
}

void profile_forget(struct profile *profile, uint64_t time)
{
	size_t count = 0;

	assert(!profile->is_being_read);
	for (; count < profile->slices.count && profile->slices.items[count].span.to <= time;
	     count++) {
		profile->closed_cells -= slice_cell_count(&profile->slices.items[count]);
		slice_free_cells(&profile->slices.items[count]);
	}
	vec_remove(&profile->slices, 0, count);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		interval_log_forget(&profile->intervals[measure], time);
	assert(profile->slices.count || !profile->closed_cells);
}

void profile_add_to_reference(struct profile *profile, const struct slice *slice)
{
	struct slice copy = *slice;

	copy_cells(&copy);
	copy.span.to = profile->reference.span.to + span_length(slice->span);
	merge_slice(&profile->reference, &copy);
}

void profile_set_aside(struct profile *profile, const struct profile_settings *settings)
{
	profile_cut(profile);
	vec_foreach(slice, &profile->slices)
		merge_slice(&profile->reference, slice);
	combine_cells(&profile->reference);
	forget_times(profile);
	profile->slices.count = profile->closed_cells = 0;
	profile->open = (struct slice){ 0 };
	profile->settings = *settings;
	profile->next_cut = cut_after(profile, 0);
}

void profile_bridge_gap(struct profile *profile, uint64_t time)
{
	const uint64_t most_ticks = 10000;

	if (profile->next_cut >= time ||
	    (time - profile->next_cut) / most_ticks < profile->settings.tick)
		return;
	profile_advance(profile, profile->next_cut);
	profile->next_cut = time / profile->settings.tick * profile->settings.tick;
}
