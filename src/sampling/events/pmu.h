/* The events that PMUs describe in sysfs. */
#pragma once

#include "sampling/events/event_spec.h"

/* A printf format for the directory of PMUs, given the root of sysfs. */
#define PMU_DIRECTORY "%s/bus/event_source/devices"

/* Applies "event=0x3c,edge,period=1000". Without a PMU, only the terms that all share are known. */
bool pmu_apply_terms(const struct host *host, const char *pmu, const char *terms,
		     struct event_spec *event, struct error *error);

/* The first PMU that has an event of this name, or NULL. Free it. */
char *pmu_with_event(const struct host *host, const char *name);

/* Appends "pmu/event/" for each. */
void pmu_event_names(const struct host *host, string_vec *names);
