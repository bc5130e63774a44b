/*
 * Watches for CPU time that the targets are denied: by the quota of a cgroup, v1 or v2, or by a
 * hypervisor. A job reads the counters once a second, and more often at first. It finds the cgroups
 * through the processes that have been sampled, as a group that is throttled has always run.
 */
#pragma once

#include "base/u64map.h"
#include "os/workers.h"
#include "record/record.h"

/* Set the first three members, and leave the rest zero. */
struct shortages {
	const struct host *host;
	struct workers *workers;
	struct record_sink sink;

	struct u64map seen, looked_up; /* sets of pids */
	uint64_t began_at, due, forget_at;
	struct shortage_job *job; /* it has the counters; NULL before the first reading */
	bool is_reading;
};

void shortages_deinit(struct shortages *shortages);

static inline void shortages_note_process(struct shortages *shortages, pid_t pid)
{
	if (pid > 0)
		u64map_set(&shortages->seen, (uint64_t)pid, 1);
}

/* Starts a reading if one is due. The sink gets its records when the workers are collected. */
void shortages_continue(struct shortages *shortages, uint64_t now);
