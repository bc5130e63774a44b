/* Runs slow jobs aside, one at a time, and hands each back to its owner's thread. */
#pragma once

#include "os/queue.h"

#include <stdatomic.h>

/* The first member of a job's own struct. */
struct old_job {
	/* On the worker's thread, so it may touch only what the job owns. Skipped once stopping. */
	void (*run)(struct old_job *job);
	/* On the owner's thread, always. It frees the job. */
	void (*finish)(struct old_job *job);
};

struct worker {
	struct queue waiting, done; /* poll done.fd, then call worker_collect() */
	pthread_t thread;
	bool threaded;
	atomic_bool stopping;
	size_t unfinished;
};

/* Without a thread name, jobs run inside worker_collect(). Deinitialise even after a failure. */
bool worker_init(struct worker *worker, const char *thread_name);
void worker_deinit(struct worker *worker);

void worker_submit(struct worker *worker, struct old_job *job);

/* Finishes the jobs that have run, and says whether there were any. */
bool worker_collect(struct worker *worker);
