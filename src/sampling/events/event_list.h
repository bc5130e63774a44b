/* Events as users name them: generic ones, those of PMUs, tracepoints and breakpoints. */
#pragma once

#include "sampling/events/event_spec.h"

/* Appends the events of a list such as "cycles:u,cpu/event=0x3c,umask=1/,sched:sched_switch". */
bool event_list_parse(const struct host *host, const char *list, event_spec_vec *events,
		      struct error *error);

/* Appends the name of every generic, PMU and tracepoint event, whether or not it opens. */
void event_names(const struct host *host, string_vec *names, string_vec *tracepoints);

/* Names an event after its type and config. */
void event_name_by_attr(struct event_spec *event);
