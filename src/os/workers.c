#include "os/workers.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "os/isolation.h"
#include "os/mutex.h"
#include "os/procfs.h"
#include "os/signals.h"

#include <assert.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define CHECK_EVERY (100 * MILLISECOND)
#define CHECK_AWAITED_EVERY (10 * MILLISECOND)
#define CHILD_LINGERS_FOR (1500 * MILLISECOND)
#define TIME_TO_END (200 * MILLISECOND)
/* The most that an owner can have left to wait for blocked jobs. It regains a fifth of all time. */
#define WAIT_BUDGET (2 * SECOND)

enum {
	MAX_WORKERS = 64,
	MAX_JOBS = 256,
	WAIT_BUDGET_SHARE = 5,
};

struct worker {
	struct workers *pool;
	pthread_t thread;
	pid_t task;      /* the thread or the child that runs the job */
	struct job *job; /* or NULL */

	/* The job's own, or those of job_enter(): */
	uint64_t resource;
	const char *subject;
	/* What the checks have seen of that job: */
	uint64_t checked_at, switches, asleep_for;
	bool asleep, stalled;
};

struct workers {
	struct workers_settings settings;
	int fd;
	atomic_bool cancelled;
	bool is_abandoned;

	pthread_mutex_t mutex; /* over all that follows, and the pool's own part of each job */
	pthread_cond_t has_work, has_result;
	VEC(struct job *) queued, done;
	bool signalled; /* `fd` is readable */
	struct worker members[MAX_WORKERS];
	size_t count, idle; /* members, and those of them without a job */
	uint64_t wait_budget, budgeted_at;
};

static atomic_bool abandoned;
static _Thread_local struct worker *this_worker;

#define for_each_worker(worker, pool)                                                             \
	for (struct worker *worker = (pool)->members; (worker) < (pool)->members + (pool)->count; \
	     (worker)++)

static struct worker *user_of(struct workers *pool, uint64_t resource)
{
	for_each_worker(worker, pool)
		if (resource && worker->job &&
		    (worker->resource == resource ||
		     (worker->job->resource == resource && !worker->stalled)))
			return worker;
	return NULL;
}

/* How many workers have a job that has not stalled. */
static size_t count_active(struct workers *pool)
{
	size_t active = 0;

	for_each_worker(worker, pool)
		active += worker->job && !worker->stalled;
	return active;
}

/* The place in the queue of the first job that may begin, or the queue's length. */
static size_t find_ready(struct workers *pool)
{
	bool has_room = count_active(pool) < pool->settings.concurrency;

	for (size_t at = 0; at < pool->queued.count; at++) {
		const struct job *job = pool->queued.items[at];

		if ((has_room || job->urgent) && !user_of(pool, job->resource))
			return at;
	}
	return pool->queued.count;
}

/* Whether a job is ready by the deadline. False too once the pool is cancelled. */
static bool await_work(struct workers *pool, uint64_t deadline)
{
	while (!pool->cancelled && find_ready(pool) == pool->queued.count)
		if (!condition_wait_until(&pool->has_work, &pool->mutex, deadline))
			break;
	return !pool->cancelled && find_ready(pool) < pool->queued.count;
}

static void hand_back(struct workers *pool, struct job *job)
{
	job->has_run = true;
	if (job->awaited)
		return;
	if (!pool->signalled && !job->is_routine)
		pool->signalled = eventfd_write(pool->fd, 1) == 0;
	vec_push(&pool->done, job);
}

static void run_next(struct worker *worker, pid_t task)
{
	struct workers *pool = worker->pool;
	size_t at = find_ready(pool);
	struct job *job = pool->queued.items[at];

	vec_remove(&pool->queued, at, 1);
	worker->task = task;
	worker->job = job;
	worker->resource = job->resource;
	worker->subject = job->subject;
	worker->checked_at = clock_now();
	worker->switches = worker->asleep_for = 0;
	worker->asleep = worker->stalled = false;
	pool->idle--;
	pthread_mutex_unlock(&pool->mutex);
	job->run(job);
	isolation_renew();
	pthread_mutex_lock(&pool->mutex);
	if (worker->stalled)
		log_info("a job that had stalled has ended");
	worker->job = NULL;
	pool->idle++;
	hand_back(pool, job);
	/* Whoever is woken should find the mutex free. */
	pthread_mutex_unlock(&pool->mutex);
	pthread_cond_broadcast(&pool->has_result);
	pthread_mutex_lock(&pool->mutex);
}

/* A child ends when it has nothing to do, so that a calm heattop is a single process. */
static void run_jobs(void *argument)
{
	struct worker *worker = argument;
	struct workers *pool = worker->pool;
	pid_t task = gettid();
	HOLD(held, &pool->mutex);

	while (await_work(pool,
			  pool->settings.isolated ? clock_now() + CHILD_LINGERS_FOR : FOREVER))
		run_next(worker, task);
}

static bool await_more_jobs(struct workers *pool)
{
	HOLD(held, &pool->mutex);

	return await_work(pool, FOREVER);
}

static void *work(void *argument)
{
	struct worker *worker = this_worker = argument;

	while (await_more_jobs(worker->pool)) {
		if (worker->pool->settings.isolated)
			run_isolated(run_jobs, worker);
		else
			run_jobs(worker);
	}
	return NULL;
}

/* Returns whether a worker should be woken. */
static bool provide_worker(struct workers *pool)
{
	struct worker *added = &pool->members[pool->count];

	if (pool->cancelled || find_ready(pool) == pool->queued.count)
		return false;
	if (!pool->idle && pool->count < MAX_WORKERS && pool->settings.name) {
		added->pool = pool;
		if (thread_start(&added->thread, pool->settings.name, work, added)) {
			pool->count++;
			pool->idle++;
		}
	}
	return true;
}

/* For a pool that has no threads, by its settings or because none could be made. */
static void run_here(struct workers *pool)
{
	while (pool->queued.count && (!pool->count || pool->cancelled)) {
		struct job *job = pool->queued.items[0];

		vec_remove(&pool->queued, 0, 1);
		pthread_mutex_unlock(&pool->mutex);
		if (!pool->cancelled)
			job->run(job);
		pthread_mutex_lock(&pool->mutex);
		hand_back(pool, job);
	}
}

/* A check counts for no more than CHECK_EVERY, as we may have been stopped since the last. */
static void check(struct workers *pool, struct worker *worker, uint64_t now)
{
	struct task_status status = { 0 };
	bool was_stalled = worker->stalled;

	procfs_status(&real_host, worker->task, &status);
	worker->asleep = status.state != 'R';
	if (worker->asleep && status.voluntary_switches == worker->switches)
		worker->asleep_for += MIN(now - worker->checked_at, CHECK_EVERY);
	else
		worker->asleep_for = 0;
	worker->switches = status.voluntary_switches;
	worker->checked_at = now;
	worker->stalled = worker->asleep_for >= pool->settings.patience;
	if (worker->stalled && !was_stalled)
		log_warning("%s does not answer", worker->subject ? worker->subject : "a job");
}

/* Checks each job once in that interval. Returns whether one has stalled or recovered. */
static bool check_all(struct workers *pool, uint64_t interval)
{
	uint64_t now = clock_now();
	bool changed = false;

	for_each_worker(worker, pool) {
		bool was_stalled = worker->stalled;

		if (worker->job && pool->settings.patience != FOREVER &&
		    now >= worker->checked_at + interval)
			check(pool, worker, now);
		changed |= worker->stalled != was_stalled;
	}
	if (provide_worker(pool))
		pthread_cond_signal(&pool->has_work);
	return changed;
}

struct workers *workers_create(struct workers_settings settings)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (fd < 0)
		return NULL;
	struct workers *workers = xcalloc(1, sizeof *workers);

	assert(settings.concurrency && settings.patience);
	workers->settings = settings;
	workers->fd = fd;
	pthread_mutex_init(&workers->mutex, NULL);
	condition_init(&workers->has_work);
	condition_init(&workers->has_result);
	return workers;
}

void workers_cancel(struct workers *workers)
{
	HOLD(held, &workers->mutex);

	workers->cancelled = true;
	pthread_cond_broadcast(&workers->has_work);
}

const _Atomic bool *workers_cancelled(const struct workers *workers)
{
	return &workers->cancelled;
}

static bool await_idle(struct workers *pool)
{
	uint64_t deadline = clock_now() + TIME_TO_END;
	HOLD(held, &pool->mutex);

	while (count_active(pool) &&
	       condition_wait_until(&pool->has_result, &pool->mutex, deadline))
		;
	return pool->idle == pool->count;
}

bool workers_stop(struct workers *workers)
{
	workers_cancel(workers);
	if (!workers->is_abandoned && await_idle(workers))
		return true;
	log_info("a job of %s is left behind", workers->settings.name);
	abandoned = workers->is_abandoned = true;
	return false;
}

bool workers_destroy(struct workers *workers)
{
	if (!workers || !workers_stop(workers))
		return !workers;
	for_each_worker(worker, workers)
		pthread_join(worker->thread, NULL);
	while (workers_collect(workers))
		;
	vec_free(&workers->queued);
	vec_free(&workers->done);
	pthread_cond_destroy(&workers->has_work);
	pthread_cond_destroy(&workers->has_result);
	pthread_mutex_destroy(&workers->mutex);
	close(workers->fd);
	free(workers);
	return true;
}

bool workers_were_abandoned(void)
{
	return abandoned;
}

static bool all_have_stalled(struct workers *pool)
{
	return pool->count == MAX_WORKERS && !pool->idle && !count_active(pool);
}

bool workers_accept(struct workers *workers, uint64_t resource)
{
	HOLD(held, &workers->mutex);
	const struct worker *user = user_of(workers, resource);

	return workers->queued.count + workers->done.count < MAX_JOBS &&
	       !all_have_stalled(workers) && !(user && (user->stalled || user->job->overdue));
}

static bool enqueue(struct workers *pool, struct job *job, bool awaited)
{
	HOLD(held, &pool->mutex);

	job->has_run = job->overdue = job->urgent = false;
	job->awaited = awaited;
	vec_push(&pool->queued, job);
	return provide_worker(pool);
}

void workers_submit(struct workers *workers, struct job *job)
{
	if (enqueue(workers, job, false))
		pthread_cond_signal(&workers->has_work);
}

void workers_hurry(struct workers *workers, struct job *job)
{
	HOLD(held, &workers->mutex);

	job->urgent = true;
	if (provide_worker(workers))
		pthread_cond_signal(&workers->has_work);
}

/* The worker that runs the job, or that holds its resource; or NULL. */
static const struct worker *worker_for(struct workers *pool, const struct job *job)
{
	for_each_worker(worker, pool)
		if (worker->job == job)
			return worker;
	return user_of(pool, job->resource);
}

/* Takes one check's time from the budget, and returns whether there was that much. */
static bool spend_wait_budget(struct workers *pool)
{
	uint64_t now = clock_now();

	pool->wait_budget =
		MIN(pool->wait_budget + (now - pool->budgeted_at) / WAIT_BUDGET_SHARE, WAIT_BUDGET);
	pool->budgeted_at = now;
	if (pool->wait_budget < CHECK_AWAITED_EVERY)
		return false;
	pool->wait_budget -= CHECK_AWAITED_EVERY;
	return true;
}

static bool is_worth_waiting_for(struct workers *pool, const struct job *job)
{
	check_all(pool, CHECK_AWAITED_EVERY / 2);
	const struct worker *worker = worker_for(pool, job);

	if (!worker)
		return !all_have_stalled(pool);
	return !worker->stalled &&
	       (!worker->asleep || !pool->settings.rationed || spend_wait_budget(pool));
}

static bool await_job(struct workers *pool, struct job *job, uint64_t deadline)
{
	HOLD(held, &pool->mutex);

	for (size_t at = pool->done.count; at-- > 0;)
		if (pool->done.items[at] == job)
			vec_remove(&pool->done, at, 1);
	job->awaited = true;
	run_here(pool);
	const struct worker *worker = worker_for(pool, job);
	bool has_stalled = worker && worker->stalled;

	for (uint64_t due = clock_now() + CHECK_AWAITED_EVERY; !job->has_run && !has_stalled;) {
		if (condition_wait_until(&pool->has_result, &pool->mutex, due) || job->has_run)
			continue;
		if (clock_now() >= deadline || !is_worth_waiting_for(pool, job))
			break;
		due = clock_now() + CHECK_AWAITED_EVERY;
	}
	job->awaited = false;
	job->overdue = !job->has_run;
	return job->has_run;
}

bool workers_await(struct workers *workers, struct job *job, uint64_t limit)
{
	turn_end(workers->settings.lock);
	bool has_run = await_job(workers, job, limit == FOREVER ? FOREVER : clock_now() + limit);

	turn_begin(workers->settings.lock);
	return has_run;
}

bool workers_call_within(struct workers *workers, struct job *job, uint64_t limit)
{
	if (enqueue(workers, job, true))
		pthread_cond_signal(&workers->has_work);
	return workers_await(workers, job, limit);
}

size_t job_enter(uint64_t resource, const char *subject)
{
	size_t stalled = 0;

	if (!this_worker)
		return 0;
	HOLD(held, &this_worker->pool->mutex);

	for_each_worker(worker, this_worker->pool)
		stalled += worker != this_worker && worker->job && worker->stalled &&
			   worker->resource == resource;
	this_worker->resource = resource;
	this_worker->subject = subject;
	return stalled;
}

void job_leave(void)
{
	if (!this_worker)
		return;
	HOLD(held, &this_worker->pool->mutex);

	this_worker->resource = this_worker->job->resource;
	this_worker->subject = this_worker->job->subject;
}

int workers_fd(const struct workers *workers)
{
	return workers->fd;
}

static bool has_only_routine(struct workers *pool)
{
	bool only = true;

	for_each_worker(worker, pool)
		only &= !worker->job || worker->job->is_routine;
	vec_foreach(job, &pool->queued)
		only &= (*job)->is_routine;
	vec_foreach(job, &pool->done)
		only &= (*job)->is_routine;
	return only;
}

uint64_t workers_next_check(struct workers *workers)
{
	HOLD(held, &workers->mutex);

	if (workers->queued.count && !workers->count)
		return 0;
	if (workers->settings.patience == FOREVER || has_only_routine(workers) ||
	    (workers->idle == workers->count && !workers->queued.count))
		return FOREVER;
	return clock_now() + CHECK_EVERY;
}

/* The oldest job that has run, or NULL. */
static struct job *take_done(struct workers *pool)
{
	HOLD(held, &pool->mutex);
	eventfd_t ignored;

	run_here(pool);
	struct job *job = pool->done.count ? pool->done.items[0] : NULL;

	if (job)
		vec_remove(&pool->done, 0, 1);
	if (!pool->done.count && pool->signalled)
		pool->signalled = eventfd_read(pool->fd, &ignored) != 0;
	return job;
}

static bool look_for_stalls(struct workers *pool)
{
	HOLD(held, &pool->mutex);

	return check_all(pool, CHECK_EVERY / 2);
}

bool workers_collect(struct workers *workers)
{
	bool changed = look_for_stalls(workers);

	for (struct job *job; (job = take_done(workers)); changed = true)
		job->finish(job);
	return changed;
}

bool workers_are_busy(struct workers *workers)
{
	HOLD(held, &workers->mutex);

	if (has_only_routine(workers))
		return false;
	return workers->done.count || count_active(workers) ||
	       (find_ready(workers) < workers->queued.count && !all_have_stalled(workers));
}

void workers_list_stalled(struct workers *workers, string_vec *subjects)
{
	HOLD(held, &workers->mutex);

	for_each_worker(worker, workers)
		if (worker->job && worker->stalled && worker->subject)
			string_vec_add_once(subjects, worker->subject);
}
