/*
 * Reads /proc a little at a time while sampling runs. /proc shows the present, and the records
 * being applied are a moment old, so what a record still pending would change is withheld.
 */
#pragma once

#include "base/u64map.h"
#include "sampling/proc/synthesize.h"
#include "sampling/rings/reader.h"

struct scanner {
	const struct host *host;
	struct reader *reader; /* may be NULL */
	struct order *pending;
	bool data; /* report readable maps that are not executable too */
	int_vec waiting;
	struct u64map done_early;
	VEC(struct process_scan) unfinished;
};

/* Scans one process now. What remains of a huge one after 0.1 s is left to scanner_continue(). */
void scanner_look_up(struct scanner *scanner, pid_t pid, struct record_sink sink);

/* Works on the waiting and unfinished processes for a few milliseconds. */
void scanner_continue(struct scanner *scanner, struct record_sink sink);

static inline bool scanner_is_busy(const struct scanner *scanner)
{
	return scanner->waiting.count || scanner->unfinished.count;
}

void scanner_deinit(struct scanner *scanner);
