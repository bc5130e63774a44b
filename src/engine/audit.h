/*
 * Finds the threads whose exit was never reported, which would stay in the machine and wait for
 * ever. It asks /proc soon after records were lost, and once a minute in any case: a thread that
 * execs gives up its id without an exit, too.
 */
#pragma once

#include "machine/machine.h"

struct audited {
	pid_t pid, tid;
	uint64_t serial;
};

/* All zeros is a new one. */
struct audit {
	uint64_t begun_at; /* the record time of the latest */
	uint32_t epoch;    /* the machine's, then */
	bool running;
	VEC(struct audited) gone;
	uint64_t gone_by; /* when /proc said so */
};

/* Starts a job if one is due at that record time. */
void audit_continue(struct audit *audit, const struct machine *machine, struct workers *workers,
		    uint64_t time);

/*
 * The next thread that /proc lacked, and whose exit has still not come though all records up to
 * then have. Returns false if there is none by that record time.
 */
bool audit_next_gone(struct audit *audit, const struct machine *machine, uint64_t time,
		     struct audited *gone);

/* Its job must have been finished. */
void audit_deinit(struct audit *audit);
