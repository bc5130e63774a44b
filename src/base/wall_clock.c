#include "base/wall_clock.h"

#include "base/clock.h"
#include "base/number.h"

#include <assert.h>
#include <string.h>

/* The two clocks are read one after the other, so they never agree exactly. */
#define LEAST_STEP (200 * MILLISECOND)

static uint64_t extrapolate(struct clock_anchor anchor, uint64_t time)
{
	return anchor.wall + (time - anchor.time);
}

static uint64_t step_between(struct clock_anchor earlier, struct clock_anchor later)
{
	uint64_t expected = extrapolate(earlier, later.time);

	return expected > later.wall ? expected - later.wall : later.wall - expected;
}

static void forget_smallest_step(struct wall_clock *clock)
{
	struct clock_anchor *smallest = clock->anchors + 1,
			    *last = clock->anchors + clock->count - 1;

	for (struct clock_anchor *anchor = smallest; anchor < last; anchor++)
		if (step_between(anchor[-1], *anchor) < step_between(smallest[-1], *smallest))
			smallest = anchor;
	memmove(smallest, smallest + 1, (size_t)(last - smallest) * sizeof *smallest);
	clock->count--;
}

void wall_clock_observe(struct wall_clock *clock, uint64_t time, uint64_t wall)
{
	struct clock_anchor seen = { time, wall };

	assert(!clock->count || clock->anchors[clock->count - 1].time <= time);
	if (clock->count && step_between(clock->anchors[clock->count - 1], seen) < LEAST_STEP)
		return;
	if (clock->count == MAX_CLOCK_ANCHORS)
		forget_smallest_step(clock);
	clock->anchors[clock->count++] = seen;
}

uint64_t wall_clock_at(const struct wall_clock *clock, uint64_t time)
{
	size_t at = 0;

	while (at + 1 < clock->count && clock->anchors[at + 1].time <= time)
		at++;
	return extrapolate(clock->anchors[at], time);
}

bool wall_clock_find(const struct wall_clock *clock, uint64_t wall_from, uint64_t wall_to,
		     uint64_t length, uint64_t *from, uint64_t *to)
{
	bool is_found = false;

	for (size_t at = clock->count; at-- > 0; length = MIN(length, clock->anchors[at].time)) {
		struct clock_anchor anchor = clock->anchors[at];

		if (anchor.time > length || wall_from > extrapolate(anchor, length) ||
		    MAX(wall_to, wall_from + 1) <= anchor.wall)
			continue;
		if (!is_found)
			*to = MIN(anchor.time + (wall_to - anchor.wall), length);
		*from = anchor.time + subtract_or_zero(wall_from, anchor.wall);
		is_found = true;
		if (wall_from >= anchor.wall)
			break;
	}
	return is_found;
}
