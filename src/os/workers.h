/*
 * A pool of threads for jobs that are slow, or that may block for good. The owner submits a job, a
 * worker runs it, and the owner finishes it. Threads are made as they are needed.
 *
 * A job has stalled once it has slept in one system call for the pool's patience. Nobody waits for
 * it from then on, and another thread takes over the other jobs. If it ever returns, it is finished
 * like any other.
 */
#pragma once

#include "base/clock.h"
#include "base/vec.h"
#include "os/resource.h"
#include "os/turn_lock.h"

#include <stdint.h>

/* The first member of a job's own struct, which must be on the heap. */
struct job {
	/* On a worker, so it may touch only what the job owns and what never changes. */
	void (*run)(struct job *job);
	/* Frees the job, on the owner's thread. It is called even if the job never ran. */
	void (*finish)(struct job *job);
	const char *subject; /* the path that it works on, for a notice; it lasts as the job does */
	uint64_t resource;   /* from resource_of(); or 0 */
	/* Its owner collects often anyway. So it neither wakes that, nor makes the pool busy. */
	bool is_routine;

	/* The pool's own: */
	bool has_run;
	bool awaited; /* the owner is waiting for it now */
	bool overdue; /* the owner has given up waiting for it */
	bool urgent;
};

struct workers_settings {
	/* Of the threads. With NULL there are none: jobs run when they are awaited or collected. */
	const char *name;
	size_t concurrency; /* how many jobs may run at once, those that have stalled aside */
	uint64_t patience;  /* how long a job may sleep before it has stalled; or FOREVER */
	bool isolated;      /* its jobs touch files, so they run in a child process */
	bool rationed;      /* waiting for blocked jobs may take only a fifth of the owner's time */
	struct turn_lock *lock; /* the owner's, which it gives up while it waits; or NULL */
};

struct workers;

/* NULL for lack of descriptors. */
struct workers *workers_create(struct workers_settings settings);

/* Makes jobs that have not begun do nothing, and sets the flag that long ones can watch. */
void workers_cancel(struct workers *workers);
const _Atomic bool *workers_cancelled(const struct workers *workers);

/*
 * Cancels, and waits a moment for the jobs that are running. If one is still running then, the pool
 * is abandoned and this returns false. Else workers_collect() finishes the rest without running
 * them.
 */
bool workers_stop(struct workers *workers);

/* Stops the pool and, unless that fails, finishes all jobs and frees it. NULL is allowed. */
bool workers_destroy(struct workers *workers);

/*
 * Whether any pool has been abandoned. If so, free nothing that a job may use, and end with
 * exit_despite_children().
 */
bool workers_were_abandoned(void);

/* False if the pool has too many jobs, or if a job for that resource is overdue or has stalled. */
bool workers_accept(struct workers *workers, uint64_t resource);

void workers_submit(struct workers *workers, struct job *job);

/* Lets a submitted job begin once its resource is free, however many others run or wait. */
void workers_hurry(struct workers *workers, struct job *job);

/*
 * Waits for a submitted job, for `limit` at most, unless it stalls. On true, it has run and is the
 * caller's again, unfinished. On false it is overdue, and workers_collect() will finish it.
 */
bool workers_await(struct workers *workers, struct job *job, uint64_t limit);

/* Submits and awaits. */
bool workers_call_within(struct workers *workers, struct job *job, uint64_t limit);

static inline bool workers_call(struct workers *workers, struct job *job)
{
	return workers_call_within(workers, job, FOREVER);
}

/*
 * For a job that is about to touch something other than its own resource: a stall from now on is
 * blamed on that, and holds up no other job of its own resource. Returns how many other jobs have
 * stalled there. job_leave() ends this. Both do nothing outside a job.
 */
size_t job_enter(uint64_t resource, const char *subject);
void job_leave(void);

/* Call workers_collect() when the descriptor is readable, and by that time at the latest. */
int workers_fd(const struct workers *workers);
uint64_t workers_next_check(struct workers *workers);

/* Finishes the jobs that have run, and looks for stalls. Returns whether anything has changed. */
bool workers_collect(struct workers *workers);

/* Whether any job is yet to be finished, other than those that have stalled or wait behind one. */
bool workers_are_busy(struct workers *workers);

/* Appends the subjects of the jobs that have stalled. */
void workers_list_stalled(struct workers *workers, string_vec *subjects);
