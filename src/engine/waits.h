/*
 * Counts the time that threads spend off the CPU. A thread has at most one *open* wait, which is
 * counted bit by bit as time passes, and is corrected at its end if more is known then. Nothing is
 * counted for a time in which that end may have been lost.
 *
 * switch_waits.c makes waits from the records of context switches, and traced_waits.c from those of
 * the tracer.
 */
#pragma once

#include "base/u64map.h"
#include "profile/profile.h"

/* All zeros but for the profile is an empty one. Times count from the start of the run. */
struct waits {
	struct profile *profile;
	struct u64map threads;      /* serial → struct thread_waits */
	struct u64map waker_stacks; /* a hash of a wait's id and its waker → a stack */
	uint64_t period;            /* one switch in so many comes with a stack; 0 until one has */
	uint64_t since, lost_until;
	uint64_t complete_until; /* traced waits that began before this are all known */
};

/* The latest wait of some length that had a stack, which stands in for others of that length. */
struct lender {
	struct cell_key stack;
	uint64_t end, length;
};

struct thread_waits {
	struct cell_key stack; /* the latest, without a context; its leaf is 0 if there is none */
	uint64_t stack_id;     /* of the wait that it is for; 0 for the next switch */

	bool is_open;
	bool lacks_stack, was_found_asleep;
	struct cell_key key;
	uint64_t count;
	uint64_t start;
	uint64_t counted_from; /* which is later if a part has been counted before */
	uint64_t counted_until;

	struct wait_change ended; /* how the latest wait that has ended was counted */
	/* The ids of the latest sleep and time in the run queue whose ends have been reported. */
	uint64_t ended_sleep, ended_queue;

	VEC(struct lender) lenders;
};

void waits_deinit(struct waits *waits);

/* Finds a thread's, or adds them. */
struct thread_waits *waits_of(struct waits *waits, uint64_t thread);

/* Makes a label the leaf, below whatever stack there is. */
void waits_append_label(struct waits *waits, struct cell_key *key, enum label label);

/* `count` is how many waits it stands for. The thread must have no open wait. */
void wait_begin(struct waits *waits, struct thread_waits *own, struct cell_key key, uint64_t start,
		uint64_t count);

struct wait_end {
	uint64_t time;
	struct cell_key key; /* for all of it */
	uint64_t longest;    /* for its cells; 0 for its length */
	double factor;       /* by how much its weight exceeds its length; 0 for not at all */
	double logged;       /* a further factor for its interval; 0 to leave that out */
};

void wait_end(struct waits *waits, struct thread_waits *own, struct wait_end end);
/* Ends the open wait, if there is one, when its real end will never be known. */
void wait_break_off(struct waits *waits, struct thread_waits *own, uint64_t time);

/* Gives the latest wait that has ended another stack. */
void wait_correct_stack(struct waits *waits, struct thread_waits *own, struct cell_key stack);

/* Takes back all of the open wait, which has turned out to have ended at some unknown time. */
void wait_withdraw(struct waits *waits, struct thread_waits *own);

/* A change in how waits are watched. The same kind again says that traced ones are complete. */
void waits_watch(struct waits *waits, enum wait_watch kind, uint64_t time);
void waits_lose(struct waits *waits, struct span span);

/* With an exit at an unknown time, which is FOREVER, its open wait is withdrawn. */
void waits_forget_thread(struct waits *waits, uint64_t thread, uint64_t exit_time);

/* Counts the open waits up to `time`. */
void waits_count_until(struct waits *waits, uint64_t time);

/* Adds an interval for each open wait, as far as it has been counted. */
void waits_list_open(const struct waits *waits, struct interval_log *log);

/* Appends a cell for each set of the profile's ids that it holds. */
void waits_list_in_use(const struct waits *waits, cell_vec *in_use);
