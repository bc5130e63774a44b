/* Pools of workers, with jobs that block on pipes. */
#include "tests/support/support.h"

#include "os/workers.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>

#define PATIENCE (50 * MILLISECOND)
#define TIME_LIMIT MINUTE

/* A test owns its jobs, and looks at them after they are finished. */
struct test_job {
	struct job job;
	int gate;        /* a descriptor that it reads a byte from; or 0 */
	uint64_t enters; /* another resource, or 0 */
	uint64_t spins_for;
	atomic_int began; /* its place among those that have, from 1 */
	bool was_let_in, finished;
	pid_t pid;
};

static atomic_int jobs_begun;

static void run(struct job *base)
{
	struct test_job *job = (struct test_job *)base;

	job->began = ++jobs_begun;
	job->pid = getpid();
	for (uint64_t end = clock_now() + job->spins_for; clock_now() < end;)
		;
	job->was_let_in = !job->enters || job_enter(job->enters, "entered") == 0;
	if (job->gate && job->was_let_in && read(job->gate, &(char){ 0 }, 1) != 1)
		abort();
	job_leave();
}

static void finish(struct job *job)
{
	((struct test_job *)job)->finished = true;
}

static struct test_job job_on(uint64_t resource, int gate)
{
	return (struct test_job){ { run, finish, "subject", resource }, gate };
}

struct pool {
	struct workers *workers;
	int gate, opener; /* the two ends of a pipe */
};

static struct pool make_pool(struct workers_settings settings)
{
	int ends[2];

	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	settings.name = "test-worker";
	settings.concurrency = MAX(settings.concurrency, 1);
	settings.patience = settings.patience ? settings.patience : PATIENCE;
	jobs_begun = 0;
	return (struct pool){ workers_create(settings), ends[0], ends[1] };
}

static void let_one_through(const struct pool *pool)
{
	assert_int_equal(write(pool->opener, "", 1), 1);
}

static void end_pool(struct pool *pool)
{
	assert_true(workers_destroy(pool->workers));
	close(pool->gate);
	close(pool->opener);
}

/* One turn of an owner's loop. */
static void tend(const struct pool *pool, uint64_t deadline)
{
	struct pollfd source = { workers_fd(pool->workers), POLLIN };

	poll(&source, 1, clock_timeout(MIN(workers_next_check(pool->workers), deadline)));
	assert_true(clock_now() < deadline);
	workers_collect(pool->workers);
}

#define tend_until(pool, condition)                                       \
	for (uint64_t deadline = clock_now() + TIME_LIMIT; !(condition);) \
	tend(pool, deadline)

static bool has_stalled(const struct pool *pool, const char *subject)
{
	CLEANUP(string_vec_free) string_vec subjects = { 0 };

	workers_list_stalled(pool->workers, &subjects);
	return string_vec_contains(&subjects, subject);
}

static void complete(const struct pool *pool, struct test_job *job)
{
	workers_submit(pool->workers, &job->job);
	tend_until(pool, job->finished);
}

static void expect_a_stall_to_hold_up_only_its_resource(bool isolated)
{
	struct pool pool = make_pool((struct workers_settings){ .isolated = isolated });
	struct test_job blocked = job_on(1, pool.gate), behind = job_on(1, 0), other = job_on(2, 0);

	blocked.job.subject = "/hung/file";
	workers_submit(pool.workers, &blocked.job);
	workers_submit(pool.workers, &behind.job);
	complete(&pool, &other);
	assert_true(has_stalled(&pool, "/hung/file"));
	assert_false(workers_accept(pool.workers, 1));
	assert_true(workers_accept(pool.workers, 2));
	assert_false(workers_are_busy(pool.workers));
	assert_false(blocked.finished || behind.began);

	let_one_through(&pool);
	tend_until(&pool, blocked.finished && behind.finished);
	assert_false(has_stalled(&pool, "/hung/file"));
	assert_true(workers_accept(pool.workers, 1));
	assert_int_equal(blocked.pid != getpid(), isolated);
	assert_int_equal(other.pid != getpid(), isolated);
	end_pool(&pool);
}

static void test_a_job_that_stalls_holds_up_only_its_resource(void **state)
{
	expect_a_stall_to_hold_up_only_its_resource(false);
}

static void test_so_does_one_in_a_child_process(void **state)
{
	expect_a_stall_to_hold_up_only_its_resource(true);
}

static void test_a_job_that_computes_for_long_has_not_stalled(void **state)
{
	struct pool pool = make_pool((struct workers_settings){ .patience = 5 * PATIENCE });
	struct test_job slow = job_on(1, 0);

	slow.spins_for = 15 * PATIENCE;
	assert_true(workers_call(pool.workers, &slow.job));
	end_pool(&pool);
	assert_true(slow.began && !slow.finished);
}

static void test_the_jobs_of_one_resource_run_singly_and_in_order(void **state)
{
	enum {
		RESOURCES = 3
	};
	struct pool pool = make_pool((struct workers_settings){ .concurrency = 8 });
	struct test_job jobs[60];

	for (size_t i = 0; i < COUNT_OF(jobs); i++) {
		jobs[i] = job_on(1 + i % RESOURCES, pool.gate);
		jobs[i].job.subject = format("%zu", i);
		workers_submit(pool.workers, &jobs[i].job);
	}
	tend_until(&pool,
		   has_stalled(&pool, "0") && has_stalled(&pool, "1") && has_stalled(&pool, "2"));
	assert_int_equal(jobs_begun, RESOURCES);
	for (size_t i = 0; i < COUNT_OF(jobs); i++)
		let_one_through(&pool);
	for (size_t i = 0; i < COUNT_OF(jobs); i++)
		tend_until(&pool, jobs[i].finished);
	for (size_t i = RESOURCES; i < COUNT_OF(jobs); i++)
		assert_true(jobs[i].began > jobs[i - RESOURCES].began);
	end_pool(&pool);
}

static void test_a_routine_job_is_finished_without_waking_its_owner(void **state)
{
	struct pool pool = make_pool((struct workers_settings){ .patience = TIME_LIMIT });
	struct test_job routine = job_on(1, pool.gate), later = job_on(1, 0);

	routine.job.is_routine = true;
	workers_submit(pool.workers, &routine.job);
	assert_false(workers_are_busy(pool.workers));
	assert_int_equal(workers_next_check(pool.workers), FOREVER);
	let_one_through(&pool);
	assert_true(workers_call(pool.workers, &later.job)); /* so the other has run */
	assert_int_equal(poll(&(struct pollfd){ workers_fd(pool.workers), POLLIN }, 1, 0), 0);
	workers_collect(pool.workers);
	assert_true(routine.finished);
	end_pool(&pool);
}

static void test_a_hurried_job_does_not_wait_for_room(void **state)
{
	struct pool pool = make_pool((struct workers_settings){ .patience = FOREVER });
	struct test_job slow = job_on(1, pool.gate), next = job_on(2, 0), hurried = job_on(3, 0);

	workers_submit(pool.workers, &slow.job);
	while (!slow.began)
		sched_yield();
	workers_submit(pool.workers, &next.job);
	workers_submit(pool.workers, &hurried.job);
	workers_hurry(pool.workers, &hurried.job);
	tend_until(&pool, hurried.finished);
	assert_false(next.began);

	let_one_through(&pool);
	tend_until(&pool, slow.finished && next.finished);
	end_pool(&pool);
}

static void test_an_overdue_job_is_finished_later(void **state)
{
	/* The wait ends at a stall, or at its limit. */
	static const uint64_t patiences[] = { PATIENCE, FOREVER }, limits[] = { FOREVER, PATIENCE };

	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		struct pool pool = make_pool((struct workers_settings){ .patience = patiences[i] });
		struct test_job late = job_on(1, pool.gate);

		assert_false(workers_call_within(pool.workers, &late.job, limits[i]));
		workers_collect(pool.workers);
		assert_false(late.finished);
		while (!late.began)
			sched_yield();
		assert_false(workers_accept(pool.workers, 1));
		let_one_through(&pool);
		tend_until(&pool, late.finished);
		assert_true(late.job.overdue);
		assert_true(workers_accept(pool.workers, 1));
		end_pool(&pool);
	}
}

static void test_a_stall_is_blamed_on_what_a_job_has_entered(void **state)
{
	struct pool pool = make_pool((struct workers_settings){ 0 });
	struct test_job blocked = job_on(1, pool.gate), next = job_on(1, pool.gate);

	blocked.enters = next.enters = 2;
	workers_submit(pool.workers, &blocked.job);
	complete(&pool, &next);
	assert_false(next.was_let_in);
	assert_true(has_stalled(&pool, "entered"));
	assert_true(workers_accept(pool.workers, 1));
	assert_false(workers_accept(pool.workers, 2));
	let_one_through(&pool);
	tend_until(&pool, blocked.finished);
	end_pool(&pool);
}

static void test_only_so_many_jobs_are_accepted(void **state)
{
	struct pool pool = make_pool((struct workers_settings){ .patience = FOREVER });
	static struct test_job jobs[1000];
	size_t count = 0;

	for (; workers_accept(pool.workers, 0); count++) {
		assert_true(count < COUNT_OF(jobs));
		jobs[count] = job_on(0, count ? 0 : pool.gate);
		workers_submit(pool.workers, &jobs[count].job);
	}
	let_one_through(&pool);
	assert_true(count >= 100);
	tend_until(&pool, jobs[count - 1].finished);
	assert_true(workers_accept(pool.workers, 0));
	end_pool(&pool);
}

static void test_nobody_waits_once_all_threads_have_stalled(void **state)
{
	struct pool pool = make_pool(
		(struct workers_settings){ .concurrency = SIZE_MAX, .patience = MILLISECOND });
	static struct test_job jobs[200];
	size_t count = 0;

	for (; workers_accept(pool.workers, 1 + count); count++) {
		assert_true(count + 1 < COUNT_OF(jobs));
		jobs[count] = job_on(1 + count, pool.gate);
		assert_false(workers_call(pool.workers, &jobs[count].job));
	}
	jobs[count] = job_on(0, 0);
	assert_false(workers_call(pool.workers, &jobs[count].job));
	for (size_t i = 0; i < count; i++)
		let_one_through(&pool);
	for (size_t i = 0; i <= count; i++)
		tend_until(&pool, jobs[i].finished);
	end_pool(&pool);
}

static void test_a_pool_that_ends_finishes_the_jobs_that_never_ran(void **state)
{
	struct pool pool = make_pool((struct workers_settings){ .patience = FOREVER });
	struct test_job running = job_on(0, pool.gate), queued = job_on(0, 0);

	workers_submit(pool.workers, &running.job);
	workers_submit(pool.workers, &queued.job);
	while (!running.began)
		sched_yield();
	workers_cancel(pool.workers);
	let_one_through(&pool);
	tend_until(&pool, running.finished);
	end_pool(&pool);
	assert_true(queued.finished && !queued.began);
}

static void abandon_a_job(const struct pool *pool)
{
	struct test_job blocked = job_on(1, pool->gate);
	bool is_abandoned = !workers_call(pool->workers, &blocked.job) &&
			    !workers_destroy(pool->workers) && workers_were_abandoned();

	_exit(is_abandoned && blocked.pid != getpid() ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void test_a_blocked_child_neither_delays_the_exit_nor_outlives_it(void **state)
{
	struct pool pool = make_pool((struct workers_settings){ .isolated = true });
	int ends[2];

	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	pid_t owner = fork();

	if (!owner)
		abandon_a_job(&pool);
	/* The pipe hangs up once the owner and its isolated child have both gone. */
	close(ends[1]);
	assert_int_equal(poll(&(struct pollfd){ ends[0], POLLIN }, 1, TIME_LIMIT / MILLISECOND), 1);
	assert_int_equal(await_exit(owner), EXIT_SUCCESS);
	close(ends[0]);
	end_pool(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_job_that_stalls_holds_up_only_its_resource),
		TEST(test_so_does_one_in_a_child_process),
		TEST(test_a_job_that_computes_for_long_has_not_stalled),
		TEST(test_the_jobs_of_one_resource_run_singly_and_in_order),
		TEST(test_a_routine_job_is_finished_without_waking_its_owner),
		TEST(test_a_hurried_job_does_not_wait_for_room),
		TEST(test_an_overdue_job_is_finished_later),
		TEST(test_a_stall_is_blamed_on_what_a_job_has_entered),
		TEST(test_only_so_many_jobs_are_accepted),
		TEST(test_nobody_waits_once_all_threads_have_stalled),
		TEST(test_a_pool_that_ends_finishes_the_jobs_that_never_ran),
		TEST(test_a_blocked_child_neither_delays_the_exit_nor_outlives_it),
	};

	return RUN_TESTS(tests);
}
