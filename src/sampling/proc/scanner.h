/*
 * Reads /proc a little at a time while sampling runs. /proc shows the present, and the records
 * being applied are a moment old, so what a record still pending would change is withheld.
 *
 * A process can keep its maps locked for ever, so a worker reads them. If that ends too late to be
 * waited for, what the records since then have changed is withheld too.
 */
#pragma once

#include "base/u64map.h"
#include "os/workers.h"
#include "sampling/proc/synthesize.h"
#include "sampling/rings/reader.h"

struct scanner {
	const struct host *host;
	struct workers *workers;
	struct record_sink sink;
	struct order *pending;
	struct reader *reader; /* may be NULL */
	bool data;             /* report readable maps that are not executable too */

	int_vec waiting;
	struct u64map done_early;
	VEC(struct process_scan) unfinished;
	VEC(struct scan_job *) overdue;
};

/*
 * Scans one process now. What remains of a huge or a stuck one is left for later. Returns false if
 * the workers had no room, so that it must be asked for again.
 */
bool scanner_look_up(struct scanner *scanner, pid_t pid);

/* Whether a fork, an exec or a loss that is still pending may have replaced that process. */
bool scanner_finds_replaced(struct scanner *scanner, pid_t pid);

/* Works on the waiting and unfinished processes for a few milliseconds. */
void scanner_continue(struct scanner *scanner);

/* It must be shown each record that is applied, other than samples and switches. */
void scanner_observe(struct scanner *scanner, const struct record *record);

static inline bool scanner_is_busy(const struct scanner *scanner)
{
	return scanner->waiting.count || scanner->unfinished.count;
}

void scanner_deinit(struct scanner *scanner);
