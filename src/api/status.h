/* How the run is going. Its times count from the start of the run. */
#pragma once

#include "api/result.h"
#include "api/scope.h"
#include "base/i18n.h"
#include "base/wall_clock.h"

#define RECORDING_LACKS_NAMES \
	N_("The recording will lack the names that are read from a runtime's memory. To keep them, save a .heat snapshot, or an html or pprof report; or, for a replay on this machine, have the process write a perf map.")

/* What /proc says of a sampled process now. Its strings must be cleaned for display. */
struct process_details {
	bool is_known; /* not so once the process has exited, or while it does not answer */
	uid_t uid;
	pid_t parent;        /* 0 if there is none in our pid namespace */
	uint64_t started_at; /* in nanoseconds since the epoch */
	char user[64], parent_name[32];
	char cgroup[512]; /* "" for the root */
};

struct engine_status {
	struct wall_clock clock; /* the time of day at any time of the run */
	uint64_t now, closed_until;
	bool ended, targets_ended;
	bool misses_targets;  /* some could not be sampled */
	bool has_descendants; /* those that the targets had before are sampled too */
	bool loading;         /* names are being loaded, by jobs that have not stalled */
	bool downloading;     /* all of them are coming from a server or a JVM */
	/* Up to when such were left out and mattered: FOREVER if they still are, 0 if none were. */
	uint64_t leaves_out_until;
	const char *recording, *baseline; /* what is replayed, and compared with; or NULL */
	/*
	 * `recording` is a store or a snapshot. Its time 0 is the start of the oldest slice at its
	 * opening, its slices have any length, and there may be gaps between them. A store that is
	 * followed has not `ended`, and `now` is the end of its latest slice.
	 */
	bool is_stored;
	int progress;               /* of a replay, in percent; -1 for a pipe */
	size_t unwritten;           /* bytes that --record has yet to write */
	bool is_recording;          /* its file is still open */
	bool recording_lacks_names; /* it has samples whose names come from a runtime's memory */
	char hostname[65];
	bool stacks, watching_waits;
	enum scope_kind scope;
	size_t cpus;
	char user[64]; /* whose processes are sampled, for SCOPE_USER */
	/* Of the first process or thread that the scope names: */
	char name[32];
	size_t threads;
	struct event_info events[MAX_EVENTS];
	size_t event_count;
};
