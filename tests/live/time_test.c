/* The past, comparisons and waits, on real programs. */
#include "tests/support/screen.h"

#define STORM_IN_THE_SECOND_HALF \
	"-- sh -c './tasks weather >/dev/null & sleep 1; touch storm; wait'"

static void test_a_part_of_the_run(void **state)
{
	need_sampling();
	build("tasks", "tasks", "-ldl");
	json_t *json = report("--duration 2.5 --from 1.75 --to 2.4 " STORM_IN_THE_SECOND_HALF);

	assert_between(share(json, "symbol=storm;"), 80, 100);
	assert_between(number_in(json, "seconds"), 0.65, 0.65);
	shell("rm storm");
	assert_between(
		share(report("--duration 2 --to 0.9 " STORM_IN_THE_SECOND_HALF), "symbol=storm;"),
		0, 0);
}

/* So many seconds after the start of a report, with milliseconds. */
static const char *time_of_day(const json_t *report, double seconds)
{
	return shell("date -d @%.3f +%%T.%%3N | tr -d '\\n'", number_in(report, "time") + seconds);
}

static void test_a_time_of_day_in_a_recording(void **state)
{
	need_screen();
	build("tasks", "tasks", "-ldl");
	json_t *json = report("--duration 2.5 --record out.data " STORM_IN_THE_SECOND_HALF);
	const char *calm = time_of_day(json, 0.2), *storm = time_of_day(json, 2),
		   *before = time_of_day(json, -60), *after = time_of_day(json, 60);

	json = parse_report(
		shell("$HEATTOP -i out.data --format json --from %s --to %s", storm, after));
	assert_between(number_in(json, "from"), 1.95, 2.05);
	assert_between(share(json, "symbol=storm;"), 80, 100);
	assert_matches(attempt("$HEATTOP -i out.data --from %s", after).err,
		       "out.data has nothing at .*; it goes from .*[0-9:]{8} to ");
	screen_open(80, 24, "$HEATTOP -i out.data --window 0.5");
	shows("recording\n(.*\n)*.*storm", NULL);
	press(format("@ %s Enter", calm));
	shows("calm", "storm");
	press(format("@ %s Enter", before));
	shows("Nothing then. There is .*[0-9:]{8} to ", NULL);
	press("@ 2.2 Enter");
	shows("storm", NULL);
}

static void test_two_parts_compared(void **state)
{
	need_sampling();
	build("tasks", "tasks", "-ldl");
	json_t *top = json_array_get(
		json_object_get(
			report("--duration 2.7 --baseline-to 0.9 --from 1.7 " STORM_IN_THE_SECOND_HALF),
			"rows"),
		0);

	assert_string_equal(json_string_value(json_object_get(top, "symbol")), "storm");
	assert_between(number_in(top, "change"), 0.15, 1.05);
	assert_true(json_is_true(json_object_get(top, "significant")));
	assert_between(number_in(json_object_get(top, "baseline"), "samples"), 0, 0);
}

static void test_a_report_for_each_interval(void **state)
{
	need_sampling();
	pid_t pid = start_tasks("two_threads");

	shell("$HEATTOP --every 0.25 --duration 1 -o 'all.json' -p %d", pid);
	assert_string_equal(shell("grep -o '\"from\": [0-9.]*' all.json | cut -d ' ' -f 2 | xargs"),
			    "0.000 0.250 0.500 0.750\n");
	shell("$HEATTOP --every 1 --duration 2 -o 'at-%%s.txt' -p %d", pid);
	assert_string_equal(shell("grep -l _work at-*.txt | wc -l"), "2\n");
}

static void test_frames_show_their_window(void **state)
{
	need_sampling();
	pid_t pid = start_tasks("two_threads");

	assert_matches(
		shell("$HEATTOP -d 0.2 --window 0.4 -p %d | grep -m 5 samples | tail -n 1", pid),
		"samples in 0.4 s");
	assert_matches(shell("$HEATTOP -d 0.2 -z -p %d | grep -m 3 samples | tail -n 1", pid),
		       "samples in 0.2 s");
}

static void test_two_threads_contend_for_a_mutex(void **state)
{
	need_root();
	const char *stacks =
		folded("--off-cpu --no-inline --duration 2 -p %d", start_tasks("contention"));

	assert_between(stack_share(stacks, "contend;take_lock;pthread_mutex_lock;"), 35, 60);
	assert_between(stack_share(stacks, "contend;hold_lock;usleep;"), 35, 60);
	assert_between(stack_share(stacks, "^rival;"), 40, 60);
}

static void test_a_thread_that_was_asleep_at_attach_counts_up_to_now(void **state)
{
	need_x86_64();
	pid_t pid = start_tasks("deadlock");

	await("grep -q sleeping /proc/%d/status", pid);
	assert_matches(folded("--off-cpu --no-inline -p %d", pid),
		       "main;deadlock;take_lock;.*;.asleep before attach. 1000000$");
	assert_matches(notices_of(report("-p %d", pid)), "hardly ran. --off-cpu");
}

static void test_being_preempted_is_told_from_sleeping(void **state)
{
	need_sampling();
	build("tasks", "tasks", "-ldl");
	json_t *json = report("--off-cpu --sort comm,state --comms left,right -p %d",
			      start("taskset -c 0 ./tasks two_threads"));

	assert_between(share(json, "state=preempted;"), 95, 100);
	assert_between(number_in(json_array_get(json_object_get(json, "rows"), 0), "cores"), 0.35,
		       1);
}

static void test_without_privilege_waits_are_by_thread(void **state)
{
	need_nobody();
	skip_unless(!nobody_may_sample(SAMPLING_KERNEL), "everyone may sample the kernel");
	build("tasks", "tasks", "-ldl");
	json_t *json =
		parse_report(shell(AS_NOBODY "./heattop --off-cpu --duration 1 --format json -p %d",
				   start(AS_NOBODY "./tasks contention")));

	assert_between(share(json, "comm=rival;.*state=sleeping;"), 35, 60);
	assert_matches(notices_of(json), "by thread only");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_part_of_the_run),
		TEST(test_a_time_of_day_in_a_recording),
		TEST(test_two_parts_compared),
		TEST(test_a_report_for_each_interval),
		TEST(test_frames_show_their_window),
		TEST(test_two_threads_contend_for_a_mutex),
		TEST(test_a_thread_that_was_asleep_at_attach_counts_up_to_now),
		TEST(test_being_preempted_is_told_from_sleeping),
		TEST(test_without_privilege_waits_are_by_thread),
	};

	return RUN_TESTS(tests);
}
