/*
 * A clock event fires at exactly even steps, and so can fall in step with a program's loop, or with
 * the scheduler's tick, and see only one part of it. This varies the period of each busy clock
 * event a little, after 100 periods at the least and at most five times a second. An event that is
 * no longer busy gets its original period back.
 *
 * The kernel goes on reporting the original period in the samples, so that is corrected here.
 */
#pragma once

#include "record/record.h"
#include "sampling/events/event_set.h"

/* All zeros is a new one. */
struct dither {
	struct u64map samples; /* by event id, since `since` */
	/* What a sample stands for, by the ids of the varied events, since `since` and before. */
	struct u64map weights, earlier_weights;
	uint64_t since;
	double deviation; /* from -1 to 1, as a part of the most that a period may change */
};

/* Takes a sample of any event. If it is a clock's, it is counted and its period is corrected. */
void dither_take(struct dither *dither, const struct event_set *set, struct record *record);

/* Changes the periods, if that is due. `now` is in the clock of the samples. */
void dither_apply(struct dither *dither, const struct event_set *set, uint64_t now);
void dither_deinit(struct dither *dither);
