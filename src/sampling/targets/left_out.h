/*
 * Watches the descendants that the targets had before sampling began, which are not sampled, and
 * keeps a notice while they use CPU time.
 *
 * A job reads /proc once a second: more often at first, and less often where that would take over
 * half a percent of a CPU. Only its first reading looks at every process. Later ones look at the
 * descendants and at the processes that are new, and there are none once no descendant is left.
 */
#pragma once

#include "api/notices.h"
#include "os/workers.h"
#include "sampling/targets/targets.h"

/* Set the first three members, and leave the rest zero. All zeros watches nothing. */
struct left_out {
	const struct targets *targets;
	struct workers *workers;
	struct notices *notices;

	struct left_out_job *job; /* it has the processes; NULL before the first reading */
	bool is_reading;
	uint64_t began_at, due;
	struct cpu_use {
		double used, elapsed;
	} unjudged, busy; /* of the readings that are too short yet; of the latest busy ones */
	double told_cores;
	size_t told_count;
	uint64_t
		busy_until; /* when the notice ended; FOREVER while it lasts; 0 if it never began */
};

/* Starts a reading if one is due. The targets must have seen all records up to `now`. */
void left_out_continue(struct left_out *left_out, uint64_t now);

/* Both stop watching. The first leaves a notice for the time before. */
void left_out_note_taken_in(struct left_out *left_out);
void left_out_deinit(struct left_out *left_out);
