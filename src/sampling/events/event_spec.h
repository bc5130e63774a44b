/* One event to sample, with its name. */
#pragma once

#include "base/error.h"
#include "record/record.h"

struct event_spec {
	char name[128];
	/* What selects the event, its modifiers, and a rate if its own terms gave one. */
	struct perf_event_attr attr;
	bool levels_given; /* u, k or h */
	bool guests_given; /* G or H */
	bool most_precise; /* P */
	/* Its periods do not add up to CPU time, so RECORD_CPU_TIME measures that beside it. */
	bool timed;
	bool lacks_times, lacks_periods; /* in a recording */
};

typedef VEC(struct event_spec) event_spec_vec;

/* Whether its period is in nanoseconds. */
bool event_is_clock(const struct perf_event_attr *attr);

/* Whether it ticks all the while that a CPU runs. */
bool event_measures_time(const struct perf_event_attr *attr);
