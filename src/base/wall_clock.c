#include "base/wall_clock.h"

#include "base/clock.h"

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
