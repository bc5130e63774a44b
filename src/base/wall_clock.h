/*
 * The time of day at each moment of a run. A run's own time is monotonic: it ignores steps of the
 * system clock, and stands still during a suspend. So the two are related anew after each of those.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MAX_CLOCK_ANCHORS = 64
};

/* All zeros has no observations yet, and returns the run's own time. */
struct wall_clock {
	struct clock_anchor {
		uint64_t time, wall;
	} anchors[MAX_CLOCK_ANCHORS];
	size_t count;
};

/*
 * Takes in one moment on both clocks, no earlier than the last. Once the anchors are used up, the
 * smallest step is forgotten.
 */
void wall_clock_observe(struct wall_clock *clock, uint64_t time, uint64_t wall);

/* Nanoseconds since the epoch. */
uint64_t wall_clock_at(const struct wall_clock *clock, uint64_t time);

/*
 * The part of a run of that length in which the clock showed `wall_from` to `wall_to`; the later
 * part, if it was set back. It fails if there is none, as during a suspend.
 */
bool wall_clock_find(const struct wall_clock *clock, uint64_t wall_from, uint64_t wall_to,
		     uint64_t length, uint64_t *from, uint64_t *to);
