/*
 * Times of day as people type them, the same in every locale:
 *
 *   03:12    03:12:40.5    3:12 pm    yesterday 03:12    2026-03-01    2026-03-01 03:12
 *   2026-03-01T03:12:40Z    03:12 +01:00    03:12 CET    tue 14:00    10m ago    now
 *
 * A time without a zone is local. All times here are nanoseconds since the epoch.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <time.h>

/* A stretch of time of day, as from the first sample of a run to its last. */
struct wall_span {
	uint64_t from, to;
};

/* The date and the time of day in the local zone. */
struct tm local_fields(uint64_t time);

bool moment_is_well_formed(const char *text);

/*
 * Gives all that the text covers, which for "03:12" is a minute. Without a date it is the latest
 * such time within `near`, or else the nearest to that. It fails for a local time that a change of
 * the clocks has skipped, or has repeated so that `near` does not tell which is meant.
 */
bool moment_parse(const char *text, uint64_t now, struct wall_span near, struct wall_span *meant,
		  struct error *error);

/* Whether they have any time in common. One that has no length is an instant. */
bool wall_spans_touch(struct wall_span a, struct wall_span b);

struct moment_text {
	char text[32];
};

/* In local time, and with the date unless it is today. It can be typed again. */
struct moment_text moment_spell(uint64_t time, uint64_t now);
