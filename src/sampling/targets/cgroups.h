/* The cgroup hierarchy that perf events belong to. */
#pragma once

#include "base/error.h"
#include "record/record.h"

/*
 * Opens a cgroup's directory, or returns -1. It is named by its path in the hierarchy or in the
 * file system, or by the unit or container that it holds.
 */
int cgroup_open(const struct host *host, const char *name, struct error *error);

/*
 * Under cgroup v1, systemd keeps its units in a hierarchy of its own, which events cannot be opened
 * for. If only that one has the name, this appends the processes that are in it now.
 */
bool cgroup_list_v1_unit(const struct host *host, const char *name, int_vec *pids);

/* Makes a record for every cgroup. */
void synthesize_cgroups(const struct host *host, struct record_sink sink);

/* Appends the processes of an open cgroup and of those below it. */
void cgroup_list_processes(int cgroup, int_vec *pids);
