/* A profiler that is stopped, starved or overloaded, or whose target changes without end. */
#include "tests/support/screen.h"

#include <pty.h>
#include <signal.h>
#include <termios.h>

static pid_t launch_reporter(const char *options)
{
	pid_t profiler = launch("$HEATTOP --format json --every 0.2 %s >reports", options);

	await("test -s reports");
	return profiler;
}

static double sum_of(const char *pattern)
{
	return strtod(shell("grep -o '%s[0-9]*' reports | awk '{ sum += $NF } END { print sum }'",
			    pattern),
		      NULL);
}

static void test_every_sample_is_shown_or_counted_as_lost(void **state)
{
	need_sampling();
	skip_unless(strtol(shell("uname -r"), NULL, 10) >= 6,
		    "the kernel cannot be asked for its losses");
	pid_t target = start_tasks("counted_faults");
	pid_t profiler = launch_reporter(format("-e faults -c 1 -m 1 -p %d", target));

	kill(profiler, SIGSTOP);
	write_file("go", "");
	await_exit(target);
	kill(profiler, SIGCONT);
	assert_int_equal(await_exit(profiler), 0);
	assert_between(sum_of("\"lost\": "), 10000, 20100);
	assert_between(sum_of("\"faults\", \"samples\": ") + sum_of("\"lost\": "), 20000, 20100);
}

static void test_names_are_right_after_map_records_were_lost(void **state)
{
	need_sampling();
	build("shares", "first", "-no-pie -DIMPOSTOR");
	build("shares", "second", "-no-pie");
	/* The maps flood the ring, so that the exec is not reported. */
	pid_t target = start(
		"sh -c 'echo ready; until [ -e go ]; do sleep 0.01; done; taskset -p 1 $$; for i in $(seq 600); do ./first 1; done; exec ./second'");
	pid_t profiler = launch_reporter(format("-e cpu-clock -p %d", target));

	kill(profiler, SIGSTOP);
	write_file("go", "");
	await("grep -qx second /proc/%d/comm", target);
	kill(profiler, SIGCONT);
	await("tail -n 1 reports | grep -q '\"second\", \"symbol\": \"half\"'");
	assert_lacks(shell("cat reports"),
		     "\"second\", \"symbol\": \"impostor|\"first\", \"symbol\": \"half");
}

static uint64_t cpu_ticks(pid_t pid)
{
	return strtoull(shell("awk '{ print $14 + $15 }' /proc/%d/stat", pid), NULL, 10);
}

static void test_a_stopped_terminal_stops_only_the_screen(void **state)
{
	need_sampling();
	build("shares", "shares", "");
	pid_t target = start("./shares");
	int outer, inner;

	assert_int_equal(openpty(&outer, &inner, NULL, NULL, &(struct winsize){ 30, 100 }), 0);
	pid_t profiler = launch(
		"env TERM=xterm $HEATTOP -e cpu-clock -d 0.1 --record out.data -p %d <&%d >&%d",
		target, inner, inner);

	launch("cat <&%d >screen", outer);
	await("grep -q half screen");
	tcflow(inner, TCOOFF);
	uint64_t ticks = cpu_ticks(profiler), work = cpu_ticks(target);

	await("[ $(stat -c %%s out.data) -gt %s ]",
	      shell("echo -n $(($(stat -c %%s out.data) + 200000))"));
	assert_between(cpu_ticks(profiler) - ticks, 0, (double)(cpu_ticks(target) - work) / 2);
	tcflow(inner, TCOON);
	assert_int_equal(write(outer, "q", 1), 1);
	assert_int_equal(await_exit(profiler), 0);
	assert_between(number_in(parse_report(shell("$HEATTOP -i out.data --format json")), "lost"),
		       0, 0);
	close(outer);
	close(inner);
}

static void test_any_limit_on_descriptors_gives_a_report_or_its_cause(void **state)
{
	need_sampling();
	build("shares", "shares", "");
	pid_t target = start("./shares");
	long plenty = 40 + 8 * sysconf(_SC_NPROCESSORS_CONF);

	for (long limit = 8; limit <= plenty; limit += plenty / 25) {
		struct outcome outcome = attempt(
			"prlimit --nofile=%ld $HEATTOP -g --duration 0.05 -p %d", limit, target);

		if (outcome.status)
			assert_matches(outcome.err, "^heattop: .*ulimit -n");
		else
			assert_matches(outcome.out, "samples in");
	}
}

static void test_keys_answer_under_more_than_it_can_take(void **state)
{
	need_screen();
	build("stacks", "stacks", "");
	pid_t target = start("./stacks deep");

	screen_open(120, 30, "$HEATTOP -e cpu-clock -F max --call-graph dwarf,65528 -m 32 -p %d",
		    target);
	shows("lost [1-9](.*\n)*.*leaf", NULL);
	press("2");
	shows("Process / Thread", NULL);
	press("q");
	shows("status=0", NULL);
}

/* AddressSanitizer would keep freed memory from being used again. */
static pid_t launch_with_small_history(pid_t target)
{
	pid_t profiler = launch(
		"env ASAN_OPTIONS=quarantine_size_mb=1:$ASAN_OPTIONS $HEATTOP -e cpu-clock:u --history 4M -E 20 --format json --every 0.5 -p %d >reports",
		target);

	await("test -s reports");
	return profiler;
}

static long changes_so_far(void)
{
	return strtol(shell("tail -n 1 output-0"), NULL, 10);
}

/* Waits while tests/programs/churn.c makes that many more, and returns the least memory meanwhile.
 */
static double least_mebibytes_during(long changes, pid_t profiler)
{
	long end = changes_so_far() + changes;
	double least = 1e9;

	for (long done = 0; done < end; done = changes_so_far()) {
		double now =
			strtod(shell("awk '/^VmRSS/ { print $2 / 1024 }' /proc/%d/status | grep .",
				     profiler),
			       NULL);

		least = MIN(least, now);
		await("sleep 0.1; [ \"$(tail -n 1 output-0)\" -gt %ld ]", done);
	}
	return least;
}

/* Tables may fill and be pruned in turns, so it compares the low points of two stretches. */
static void assert_memory_is_level(pid_t profiler)
{
	least_mebibytes_during(150000, profiler);
	double early = least_mebibytes_during(100000, profiler);

	least_mebibytes_during(300000, profiler);
	double late = least_mebibytes_during(100000, profiler);

	print_message("    %.1f MiB, then %.1f MiB\n", early, late);
	assert_between(late, 1, early + 12);
}

/* The mean of the last few reports. */
static double recent_share(const char *pattern)
{
	const int reports = 4;
	double sum = 0;

	shell("head -n -1 reports | tail -n %d >recent", reports);
	for (int i = 1; i <= reports; i++)
		sum += share(parse_report(shell("sed -n %dp recent", i)), pattern);
	return sum / reports;
}

static void test_code_that_is_mapped_and_unmapped_without_end(void **state)
{
	need_sampling();
	build("churn", "churn", "-fPIE -pie");
	assert_memory_is_level(launch_with_small_history(start("./churn maps")));
	assert_between(recent_share("dso=churn;symbol=travelling_work;"), 50, 100);
}

static void test_functions_that_are_compiled_again_and_again(void **state)
{
	need_sampling();
	build("churn", "churn", "-fPIE -pie");
	assert_memory_is_level(launch_with_small_history(start("./churn recompile")));
	write_file("settle", "");
	await("[ $(grep -c 'function 7, version last' reports) -gt 5 ]");
	assert_between(recent_share("symbol=function 7, version last,"), 70, 100);
	assert_lacks(shell("cat reports"), "function ([0-689]|[0-9]{2,}),");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_sample_is_shown_or_counted_as_lost),
		TEST(test_names_are_right_after_map_records_were_lost),
		TEST(test_a_stopped_terminal_stops_only_the_screen),
		TEST(test_any_limit_on_descriptors_gives_a_report_or_its_cause),
		TEST(test_keys_answer_under_more_than_it_can_take),
		TEST(test_code_that_is_mapped_and_unmapped_without_end),
		TEST(test_functions_that_are_compiled_again_and_again),
	};

	return RUN_TESTS(tests);
}
