/*
 * Divides a store's time into the intervals that are pushed. They end on multiples of their length
 * by the wall clock, as slices do, and at each step of that clock. But they follow each other in
 * the store's own time, which never goes back, so a step neither repeats one nor holds one up.
 */
#pragma once

#include "api/types.h"
#include "base/wall_clock.h"

/* The interval that begins there. It is empty until the store, which ends at `now`, has all of it.
 */
struct span interval_at(const struct wall_clock *clock, uint64_t from, uint64_t now, uint64_t every,
			bool is_last);

/* The first time from `from` on at which the clock shows `wall` or later; `now` at most. */
uint64_t interval_skip_to(const struct wall_clock *clock, uint64_t from, uint64_t now,
			  uint64_t wall);

/* The time that a bookmark's wall time stands for. In doubt it is the later, to repeat nothing. */
uint64_t interval_find(const struct wall_clock *clock, uint64_t now, uint64_t wall);
