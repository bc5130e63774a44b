#include "push/intervals.h"

#include "base/clock.h"
#include "base/number.h"

static uint64_t next_step(const struct wall_clock *clock, uint64_t after)
{
	for (size_t i = 1; i < clock->count; i++)
		if (clock->anchors[i].time > after)
			return clock->anchors[i].time;
	return FOREVER;
}

struct span interval_at(const struct wall_clock *clock, uint64_t from, uint64_t now, uint64_t every,
			bool is_last)
{
	/* A slice may end a little before the multiple that it is meant to end on. */
	uint64_t slack = MIN(every / 10, 200 * MILLISECOND);
	uint64_t to = from + slack + every - (wall_clock_at(clock, from) + slack) % every;

	to = MIN(to, next_step(clock, from));
	return (struct span){ from, is_last || now + slack >= to ? CLAMP(now, from, to) : from };
}

uint64_t interval_skip_to(const struct wall_clock *clock, uint64_t from, uint64_t now,
			  uint64_t wall)
{
	for (uint64_t shown; from < now && (shown = wall_clock_at(clock, from)) < wall;)
		from = MIN(from + (wall - shown), MIN(next_step(clock, from), now));
	return from;
}

uint64_t interval_find(const struct wall_clock *clock, uint64_t now, uint64_t wall)
{
	uint64_t from, to;

	return wall_clock_find(clock, wall, wall, now, &from, &to)
		       ? MIN(from, now)
		       : interval_skip_to(clock, 0, now, wall);
}
