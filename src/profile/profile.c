#include "profile/profile.h"

#include "base/number.h"

static uint64_t cut_after(const struct profile *profile, uint64_t time)
{
	uint64_t tick = profile->settings.tick,
		 cut = tick == FOREVER ? FOREVER : (time / tick + 1) * tick;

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
		.open_cells = INTERNER_OF(struct cell),
		.generation = 1,
		.random_state = { 0x6865, 0x6174, 0x746f },
	};
	profile->next_cut = cut_after(profile, 0);
}

void profile_deinit(struct profile *profile)
{
	profile_forget(profile, FOREVER);
	vec_free(&profile->slices);
	vec_free(&profile->reference.cells);
	interner_clear(&profile->locations);
	interner_clear(&profile->stacks);
	interner_clear(&profile->contexts);
	interner_clear(&profile->open_cells);
	strpool_deinit(&profile->strings);
}

struct slice profile_slice(const struct profile *profile, size_t index)
{
	if (index < profile->slices.count)
		return profile->slices.items[index];
	struct slice open = profile->open;

	open.cells.count = interner_count(&profile->open_cells);
	open.cells.items = open.cells.count ? interner_at(&profile->open_cells, 1) : NULL;
	return open;
}

/* Each length divides the next, so that slices merge into whole blocks. */
static uint64_t length_at_age(const struct profile *profile, uint64_t age)
{
	static const struct {
		uint64_t until, length;
	} tiers[] = {
		{ 5 * MINUTE, SECOND },     { HOUR + MINUTE, 10 * SECOND }, { 6 * HOUR, MINUTE },
		{ 24 * HOUR, 10 * MINUTE }, { 168 * HOUR, HOUR },
	};

	if (age < profile->settings.fine_for)
		return profile->settings.tick;
	for (size_t i = 0; i < COUNT_OF(tiers); i++)
		if (age < tiers[i].until)
			return tiers[i].length;
	return 24 * HOUR;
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

static void absorb(struct slice *first, struct slice *next)
{
	vec_foreach(cell, &next->cells)
		vec_push(&first->cells, *cell);
	vec_free(&next->cells);
	first->span.to = next->span.to;
	first->lost += next->lost;
	first->throttled += next->throttled;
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
			absorb(&slice, &slices[next]);
		if (next > at + 1) {
			cells_combine(&slice.cells);
			slice.serial = ++profile->last_serial;
		}
		profile->closed_cells += slice.cells.count;
		slices[kept++] = slice;
	}
	profile->slices.count = kept;
}

void profile_cut(struct profile *profile)
{
	struct slice slice = profile_slice(profile, profile->slices.count);

	if (!span_length(slice.span))
		return;
	slice.serial = ++profile->last_serial;
	slice.cells.items = xcopy(slice.cells.items, slice.cells.count * sizeof(struct cell));
	slice.cells.capacity = slice.cells.count;
	vec_push(&profile->slices, slice);
	interner_reset(&profile->open_cells);
	profile->open = (struct slice){ .span = { slice.span.to, slice.span.to } };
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

	for (; count < profile->slices.count && profile->slices.items[count].span.to <= time;
	     count++) {
		profile->closed_cells -= profile->slices.items[count].cells.count;
		vec_free(&profile->slices.items[count].cells);
	}
	vec_remove(&profile->slices, 0, count);
}

void profile_set_aside(struct profile *profile, const struct profile_settings *settings)
{
	profile_cut(profile);
	vec_foreach(slice, &profile->slices)
		absorb(&profile->reference, slice);
	cells_combine(&profile->reference.cells);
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
