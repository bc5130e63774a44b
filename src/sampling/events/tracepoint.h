/* The kernel's tracepoints, from tracefs. */
#pragma once

#include "base/error.h"
#include "os/host.h"

/* One that does not exist is a usage error, which the caller must put into words. */
bool tracepoint_find(const struct host *host, const char *group, const char *name,
		     struct perf_event_attr *attr, struct error *error);

/* Appends "group:name" for each one that we may see. */
void tracepoint_names(const struct host *host, string_vec *names);
