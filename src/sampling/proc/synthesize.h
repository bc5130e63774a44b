/* Records for what existed before sampling began, from /proc. A task that has gone gives none. */
#pragma once

#include "record/record.h"

void synthesize_thread(const struct host *host, pid_t pid, pid_t tid, struct record_sink sink);

/* A process's executable maps, name and threads, in steps. Start with { .pid = pid }. */
struct process_scan {
	pid_t pid;
	bool data; /* its other readable maps too */
	bool started;
	FILE *maps;
	int_vec tids;                            /* still to be named */
	uint64_t anonymous_start, anonymous_end; /* of code that no file has followed yet */
};

/* Reads a bounded piece, and returns whether more remains. */
bool process_scan_step(struct process_scan *scan, const struct host *host, struct record_sink sink);
void process_scan_deinit(struct process_scan *scan);
