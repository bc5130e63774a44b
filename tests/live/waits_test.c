/* What threads wait for and who wakes them, with the tracer and without. */
#include "tests/support/waits.h"

#include "engine/engine.h"
#include "tests/support/screen.h"
#include "tests/support/scripts.h"

#include <fcntl.h>
#include <signal.h>

#define need_tracer()                    \
	do {                             \
		need_bpf();              \
		need_kernel_addresses(); \
	} while (0)

static pid_t start_waits(const char *mode)
{
	build("waits", "waits", "");
	return start("./waits %s", mode);
}

PRINTF_LIKE(1) static json_t *report_without_bpf(const char *pattern, ...)
{
	auto_free char *arguments = NULL;
	va_list list;

	va_start(list, pattern);
	assert_true(vasprintf(&arguments, pattern, list) >= 0);
	va_end(list);
	return parse_report(shell(WITHOUT_BPF "$HEATTOP --format json %s", arguments));
}

static void test_reasons_resources_and_wakers_live_and_replayed(void **state)
{
	need_tracer();
	json_t *json = report(ALL_WAIT_KEYS " --record out.data -p %d", start_waits("reasons"));

	assert_reasons(json);
	assert_resources_and_wakers(json);
	assert_resources_and_wakers(report(ALL_WAIT_KEYS " -i out.data"));
	json = report("--off-cpu --no-idle-waits --sort comm,reason -i out.data");
	assert_between(share(json, "comm=server;reason=poll;"), 0, 0);
	assert_between(share(json, "comm=backend;reason=lock;"), 2, 30);
	assert_between(share(json, "comm=query;reason=timer;"), 2, 30);
	assert_between(number_in(json_object_get(json, "waits"), "hidden_idle"), 1, 2.1);
	shell("$HEATTOP -i out.data --format pprof | zcat | grep -q order_lock");
}

static void test_without_bpf_the_stacks_give_the_reasons(void **state)
{
	need_root();
	need_kernel_addresses();
	json_t *json =
		report_without_bpf(ALL_WAIT_KEYS " --duration 1 -p %d", start_waits("reasons"));

	assert_reasons(json);
	assert_matches(notices_of(json), "no resources or wakers");
}

static void test_a_waker_outside_of_the_targets_has_its_function(void **state)
{
	need_tracer();
	build("tasks", "tasks", "-ldl");
	pid_t pid = start("./tasks ping_pong");

	await("pgrep -P %d", pid);
	assert_between(
		share_of_sleeps(report(ALL_WAIT_KEYS " -p %d", pid), "tasks",
				format("waker_pid=%d;.*waker_symbol=ping_pong;", child_of(pid))),
		80, 100);
}

static void test_all_cpus_and_a_command(void **state)
{
	need_tracer();
	need_containers();
	build("waits", "waits", "");
	assert_resources_and_wakers(
		report(ALL_WAIT_KEYS " -- sh -c './waits reasons >/dev/null & wait'"));
	make_pid_namespace();
	start("$INSIDE ./waits reasons");
	assert_resources_and_wakers(report(ALL_WAIT_KEYS " -a"));
}

static void assert_rest_is_nine_tenths(const json_t *json)
{
	double rest = share_of_sleeps(json, "a", "caller=rest;"),
	       nap = share_of_sleeps(json, "a", "caller=nap;");

	assert_between(rest + nap, 60, 100.01);
	assert_between(percent(rest, rest + nap), 70, 97);
}

static void test_two_waits_that_alternate_have_their_shares(void **state)
{
	need_tracer();
	const char *options =
		format("--off-cpu --sort comm,state,caller --duration 1.5 --from 0.5 -p %d",
		       start_waits("alternation"));
	json_t *json = report("%s", options);

	assert_rest_is_nine_tenths(json);
	assert_between(sum_of_rows(json, "cores"), 4, 6.5);
	assert_matches(notices_of(json), "drawn in proportion to their length");
	assert_rest_is_nine_tenths(report_without_bpf("%s", options));
}

static void test_being_woken_ends_the_sleep(void **state)
{
	need_tracer();
	build("waits", "waits", "");
	build("tasks", "tasks", "-ldl");
	start("taskset -c 0 ./tasks two_threads");
	json_t *json = report("--off-cpu --sort comm,state,reason,caller --comms a -p %d",
			      start("taskset -c 0 chrt --idle 0 ./waits alternation"));

	/* How much it is depends on the scheduler. As a part of the sleep, it would be none. */
	assert_between(share(json, "reason=runqueue;caller=.runqueue.;"), 10, 100);
}

/* Runs the engine here, and then closes its link to the tracepoint for wake-ups. */
static json_t *report_without_wake_ups(pid_t target)
{
	struct engine_settings settings = {
		&real_host,
		.sampling = { { SCOPE_PROCESSES, { &target, 1 } }, .waits = true },
		.history = { 16 * MIB, SECOND, FOREVER },
		.record = "out.data",
		.record_waits = true,
	};
	struct error error;
	struct engine *engine = engine_start(&settings, &error);
	auto_close int other = open("/dev/null", O_RDONLY | O_CLOEXEC);
	const char *find_link =
		format("cd /proc/%d/fdinfo && grep -slx 'tp_name:.sched_waking' * || :", getpid());

	assert_non_null(engine);
	engine_confirm_start(engine);
	int link = (int)strtol(shell("%s", find_link), NULL, 10);

	if (link)
		assert_int_equal(dup2(other, link), link);
	shell("sleep 1.5");
	assert_true(engine_finish_recording(engine, MINUTE, &error));
	engine_destroy(engine);
	assert_int_not_equal(link, 0);
	return report(ALL_WAIT_KEYS " --comms query,a --from 0.5 -i out.data");
}

static void test_a_sleep_whose_wake_up_is_missed_stays_a_sleep(void **state)
{
	need_tracer();
	json_t *json = report_without_wake_ups(start_waits("reasons"));

	assert_between(share(json, "state=sleeping;.*waker=;"), 50, 100);
}

static void test_its_time_in_the_run_queue_is_still_known(void **state)
{
	need_tracer();
	build("waits", "waits", "");
	build("tasks", "tasks", "-ldl");
	start("taskset -c 0 ./tasks two_threads");
	json_t *json =
		report_without_wake_ups(start("taskset -c 0 chrt --idle 0 ./waits alternation"));

	assert_between(share(json, "reason=runqueue;"), 10, 100);
}

static void test_a_stopped_thread_does_not_wait_for_its_last_call(void **state)
{
	need_tracer();
	pid_t pid = start_waits("writes");

	await("test -s pages");
	kill(pid, SIGSTOP);
	await("grep -q stopped /proc/%d/status", pid);
	assert_between(share(report(ALL_WAIT_KEYS " --duration 0.3 -p %d", pid),
			     "reason=other;.*resource=;"),
		       100, 100);
}

/* heattop stands still while the program switches far more often than its rings hold. */
static void test_lost_time_is_unknown_and_a_replay_says_so_too(void **state)
{
	need_root();
	pid_t target = start_waits("alternation");
	pid_t profiler =
		launch(WITHOUT_BPF "$HEATTOP --off-cpu --format json -m 4 --record out.data "
				   "--duration 60 -o live -p %d",
		       target);

	await("test -s out.data && [ $(stat -c %%s out.data) -gt 20000 ]");
	kill(profiler, SIGSTOP);
	shell("sleep 1");
	kill(target, SIGKILL);
	await_exit(target);
	shell("sleep 0.5");
	kill(profiler, SIGCONT);
	assert_int_equal(await_exit(profiler), 0);

	const char *commands[] = { "cat live", "$HEATTOP -i out.data --format json" };

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		json_t *json = parse_report(shell("%s", commands[i]));
		double unknown = number_in(json_object_get(json, "waits"), "unknown");

		assert_between(unknown, 0.1, 60);
		assert_between(cpu_seconds_in(json), 0,
			       6.1 * (number_in(json, "seconds") - unknown));
		assert_matches(notices_of(json), "the waits are unknown");
	}
}

static void test_stalls_and_lanes_in_a_report(void **state)
{
	need_tracer();
	const char *text = shell(
		"$HEATTOP --off-cpu --lanes --stalls --longest --no-idle-waits --duration 1.3 -p %d",
		start_waits("stalls"));

	assert_matches(text, "waits .* waited for [0-9]+ ms .timer. in flush_journal");
	assert_matches(text, "waits .*\\|.*\\.\\.\\..*[#:qQ].*\\.\\.\\.[sqQ:]*SS");
}

static void test_from_a_wait_to_the_holder_of_its_lock(void **state)
{
	need_screen();
	need_tracer();
	screen_open(80, 24, "$HEATTOP -d 0.25 --off-cpu -p %d", start_waits("held_lock"));
	shows("lock +locker +read_order(.*\n)*.*wait for work", "held_lock");
	press("I");
	shows("other +waits +held_lock", NULL);
	press("I / read_order Enter");
	shows("read_order", "hold_order");
	press("W");
	shows("holder.*commit_order", NULL);
	press("Enter");
	shows("timer .*hold_order", NULL);
}

static void test_a_stall_that_sleeps_is_found_and_shown_in_its_lane(void **state)
{
	need_screen();
	need_tracer();
	screen_open(80, 24, "$HEATTOP -d 0.25 -p %d", start_waits("stalls"));
	shows("rebuild_index", NULL);
	press("6");
	shows("waits.*SS*.*\\.\\..*SS*.*\\.\\..*S", NULL);
	press("w");
	shows("threads waiting", NULL);
	for (int presses = 0; !matches(screen_text(), "flush_journal"); presses++) {
		assert_between(presses, 0, 20);
		press("S");
		shows(format("%d of [0-9]+: ", presses + 1), NULL);
	}
	press("1");
	shows("timer +waits +flush_journal", NULL);
}

static void test_a_window_from_before_the_watch_says_so(void **state)
{
	need_screen();
	screen_open(80, 24, "$HEATTOP -d 0.25 --window 0.5 -p %d", start_waits("stalls"));
	shows("samples in 0.5 s", NULL);
	press("w");
	shows("threads waiting", NULL);
	for (int presses = 0; presses < 40; presses++)
		press("[");
	shows("not watched", "0.00 threads");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_reasons_resources_and_wakers_live_and_replayed),
		TEST(test_without_bpf_the_stacks_give_the_reasons),
		TEST(test_a_waker_outside_of_the_targets_has_its_function),
		TEST(test_all_cpus_and_a_command),
		TEST(test_two_waits_that_alternate_have_their_shares),
		TEST(test_being_woken_ends_the_sleep),
		TEST(test_a_sleep_whose_wake_up_is_missed_stays_a_sleep),
		TEST(test_its_time_in_the_run_queue_is_still_known),
		TEST(test_a_stopped_thread_does_not_wait_for_its_last_call),
		TEST(test_lost_time_is_unknown_and_a_replay_says_so_too),
		TEST(test_stalls_and_lanes_in_a_report),
		TEST(test_from_a_wait_to_the_holder_of_its_lock),
		TEST(test_a_stall_that_sleeps_is_found_and_shown_in_its_lane),
		TEST(test_a_window_from_before_the_watch_says_so),
	};

	return RUN_TESTS(tests);
}
