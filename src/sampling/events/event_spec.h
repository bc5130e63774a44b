/* Events as users name them. */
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
};

typedef VEC(struct event_spec) event_spec_vec;

/* Appends the events of a list such as "cycles:u,cpu/event=0x3c,umask=1/,sched:sched_switch". */
bool event_list_parse(const struct host *host, const char *list, event_spec_vec *events,
		      struct error *error);

/* Appends the name of every generic, PMU and tracepoint event, whether or not it opens. */
void event_names(const struct host *host, string_vec *names, string_vec *tracepoints);

/* Gives it the name that its type and config have. */
void event_name_by_attr(struct event_spec *event);

/* Whether its period is in nanoseconds. */
bool event_is_clock(const struct perf_event_attr *attr);

/* Whether it ticks all the while that a CPU runs. */
bool event_measures_time(const struct perf_event_attr *attr);
