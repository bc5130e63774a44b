#include "os/worker.h"

#include "os/signals.h"

static void run(struct worker *worker, struct old_job *job)
{
	if (!worker->stopping)
		job->run(job);
	queue_push(&worker->done, job);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	void *job;

	/* The worker itself is the sign to stop. */
	while ((job = queue_wait(&worker->waiting)) != worker)
		run(worker, job);
	return NULL;
}

bool worker_init(struct worker *worker, const char *thread_name)
{
	*worker = (struct worker){ 0 };
	bool can_wait = queue_init(&worker->waiting);

	if (!queue_init(&worker->done) || !can_wait)
		return false;
	worker->threaded = thread_name && thread_start(&worker->thread, thread_name, work, worker);
	return worker->threaded || !thread_name;
}

void worker_deinit(struct worker *worker)
{
	worker->stopping = true;
	if (worker->threaded) {
		queue_push(&worker->waiting, worker);
		pthread_join(worker->thread, NULL);
		worker->threaded = false;
	}
	while (worker->unfinished)
		worker_collect(worker);
	queue_deinit(&worker->waiting);
	queue_deinit(&worker->done);
}

void worker_submit(struct worker *worker, struct old_job *job)
{
	worker->unfinished++;
	queue_push(&worker->waiting, job);
}

bool worker_collect(struct worker *worker)
{
	struct old_job *job;
	bool any = false;

	while (!worker->threaded && (job = queue_pop(&worker->waiting)))
		run(worker, job);
	while ((job = queue_pop(&worker->done))) {
		worker->unfinished--;
		job->finish(job);
		any = true;
	}
	return any;
}
