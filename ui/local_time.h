/*
 * Times of day as the screen writes them, and steps of whole days. All times here are nanoseconds
 * since the epoch.
 *
 * A time has its date unless it is of today. It has its zone if the clocks have changed between it
 * and the present, or if they showed it twice.
 */
#pragma once

#include "base/moment.h"

#include <time.h>

struct clock_text {
	char text[80];
};

/* What the local clocks showed, counted as if it were UTC. Its multiples are round times of day. */
uint64_t local_reading(uint64_t time);

/* The same time of day so many days later. That is not always a multiple of 24 hours away. */
uint64_t local_days_later(uint64_t time, int days);

/* "14:02:31", whatever the day. */
struct clock_text local_clock(uint64_t time);

/* "2026-03-01"; or nothing, for a recording that has no clock. */
struct clock_text local_date(uint64_t time);

/* "14:02:31" or "2026-03-01 14:02:31 CET"; the exact one has milliseconds. */
struct clock_text local_moment(uint64_t time, uint64_t now);
struct clock_text local_exact_moment(uint64_t time, uint64_t now);

/* "2026-03-01 14:02:31-14:03:31". One of about a day or more has two dates, and no seconds. */
struct clock_text local_span(struct wall_span span, uint64_t now);
