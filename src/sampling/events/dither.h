/*
 * A clock event fires at exactly even steps, and so can fall in step with a program's loop, or with
 * the scheduler's tick, and see only one part of it. This varies the period of each busy clock
 * event a little, after each 100 periods and at most five times a second. An event that is no
 * longer busy gets its original period back.
 */
#pragma once

#include "sampling/events/event_set.h"

/* All zeros is a new one. */
struct dither {
	struct u64map samples; /* by event id, since `since` */
	struct u64map varied;  /* the ids of the events that lack their original period */
	uint64_t since;
	double deviation; /* from -1 to 1, as a part of the most that a period may change */
};

static inline void dither_count(struct dither *dither, uint64_t id, uint64_t samples)
{
	u64map_add(&dither->samples, id, samples);
}

void dither_apply(struct dither *dither, const struct event_set *set, uint64_t time);
void dither_deinit(struct dither *dither);
