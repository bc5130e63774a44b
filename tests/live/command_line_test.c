/* Exit statuses, errors, pipes and files, as a script meets them. */
#include "tests/support/reports.h"

#include <signal.h>

static void expect_error(const char *command, int status, const char *pattern)
{
	struct outcome outcome = attempt("%s", command);

	assert_matches(outcome.err, format("^heattop: .*%s", pattern));
	assert_ptr_equal(strchr(outcome.err, '\n'), outcome.err + strlen(outcome.err) - 1);
	assert_string_equal(outcome.out, "");
	assert_int_equal(outcome.status, status);
}

static void test_errors_give_the_cause_and_the_remedy(void **state)
{
	need_sampling();
	expect_error("$HEATTOP -p 4194303", 1, "no process 4194303");
	expect_error("$HEATTOP -p $'no\\e[2Jsuch'", 1, "no process is named 'no.x1b");
	expect_error("$HEATTOP -e cylces", 2, "unknown event 'cylces'; did you mean cycles");
	expect_error("$HEATTOP -e frobnications", 2, "unknown event.*--list-events");
	expect_error("$HEATTOP -C 3-1", 2, "bad CPU list");
	expect_error("$HEATTOP -C 8000", 2, "CPU 8000 is offline or does not exist");
	expect_error("$HEATTOP -G no/such", 1, "cgroup");
	expect_error("$HEATTOP --frobnicate", 2, "--frobnicate.*--help");
	expect_error("$HEATTOP -- ./absent", 1, "cannot run ./absent: No such file");
	expect_error("$HEATTOP -o no/such/file -- true", 1, "cannot write no/such/file");
	expect_error("$HEATTOP --duration 0.1 -p $$ >/dev/full", 1, "No space left");
}

static void test_an_ordinary_user_is_told_what_stops_them(void **state)
{
	need_nobody();
	need_containers();
	skip_unless(!nobody_may_sample(SAMPLING_KERNEL), "everyone may sample the kernel");
	assert_matches(shell(AS_NOBODY "./heattop --check"), "Time in the kernel +no: sudo sysctl");
	pid_t pid = start_tasks("deadlock");

	expect_error(format(AS_NOBODY "./heattop -p %d", pid), 1,
		     format("process %d \\(tasks\\) belongs to root; run heattop with sudo", pid));
	expect_error("unshare -pf --mount-proc " AS_NOBODY "./heattop -a", 1,
		     "perf_event_paranoid is 2.*sudo");
	expect_error(AS_NOBODY "./heattop -e cpu-clock:k -- true", 1,
		     "cpu-clock:k needs privilege");
	pid = start(AS_NOBODY "./tasks crowd");
	await("grep -q started output-*");
	expect_error(format("ulimit -n 500; " AS_NOBODY "./heattop -p %d", pid), 1,
		     "500 file descriptors.*ulimit -n");
}

static void test_the_commands_status_is_ours_if_it_ends_first(void **state)
{
	need_sampling();
	assert_int_equal(attempt("$HEATTOP -- sh -c 'exit 7'").status, 7);
	assert_int_equal(attempt("$HEATTOP -- sh -c 'kill -KILL $$'").status, 137);
	assert_int_equal(
		attempt("$HEATTOP --duration 0.5 -- sh -c 'trap \"touch told; exit 9\" TERM; sleep 60 & wait'")
			.status,
		0);
	assert_int_equal(access("told", F_OK), 0);
}

static void test_the_commands_output_never_mixes_with_ours(void **state)
{
	need_sampling();
	struct outcome outcome = attempt("$HEATTOP --format json -- echo hello");

	assert_string_equal(outcome.err, "hello\n");
	assert_between(number_in(parse_report(outcome.out), "schema"), 1, 1);
	assert_string_equal(shell("$HEATTOP -o report.json -- echo hello"), "hello\n");
	assert_between(number_in(parse_report(shell("cat report.json")), "schema"), 1, 1);
}

static void test_the_command_inherits_nothing_of_ours(void **state)
{
	need_sampling();
	/* Column 16 has signal 33, which the C library takes over in any program with threads. */
	const char *probe =
		"sh -c 'ulimit -n; ls /proc/$$/fd; grep -E \"Sig(Blk|Ign)\" /proc/self/status | cut -c-15,17-'";

	assert_string_equal(shell("ulimit -Sn 777; $HEATTOP -o /dev/null -- %s", probe),
			    shell("ulimit -Sn 777; %s", probe));
}

static void test_a_report_is_written_once_on_a_signal_or_the_targets_exit(void **state)
{
	need_sampling();
	build("shares", "shares", "");
	for (int round = 0; round < 3; round++) {
		pid_t target = start("./shares"),
		      profiler = launch("$HEATTOP --format json -p %d >report", target);

		await("grep -qs heattop-engine /proc/%d/task/*/comm", profiler);
		shell("./shares 2000");
		kill(round == 2 ? target : profiler, round ? SIGTERM : SIGINT);
		assert_int_equal(await_exit(profiler), 0);
		assert_between(
			share(parse_report(shell("cat report")), "symbol=(half|third|sixth);"), 80,
			100);
		kill(target, SIGKILL);
	}
}

static void test_safe_in_a_pipe_and_with_stdin_closed(void **state)
{
	need_sampling();
	pid_t pid = start_tasks("two_threads");

	assert_matches(shell("set -o pipefail; $HEATTOP -d 0.1 -p %d <&- | head -n 1", pid),
		       "^# heattop");
	assert_string_equal(
		shell("echo unread | { $HEATTOP --duration 0.2 -p %d >/dev/null; cat; }", pid),
		"unread\n");
}

static void test_foreign_names_stay_text(void **state)
{
	need_sampling();
	pid_t pid = start_tasks("odd_name");

	await("grep -q started output-*");
	json_t *row =
		json_array_get(json_object_get(report("--duration 0.3 -p %d", pid), "rows"), 0);

	assert_string_equal(json_string_value(json_object_get(row, "comm")),
			    "\033]0;x\a\"\\\\xff;\n\xe2\x80\xa8");
	assert_matches(shell("$HEATTOP --duration 0.3 -s comm -p %d", pid),
		       " .x1b]0;x.x07\"..xff;.x0a.xe2.x80.xa8$");
	assert_matches(folded("--duration 0.3 -p %d", pid),
		       "^.x1b]0:x.x07\"..xff:.x0a.xe2.x80.xa8;");
}

static void test_rows_can_be_limited_and_filtered(void **state)
{
	need_sampling();
	build("shares", "shares", "");
	pid_t pid = start("./shares");

	assert_int_equal(json_array_size(json_object_get(report("-E 2 -p %d", pid), "rows")), 2);
	assert_int_equal(
		json_array_size(json_object_get(report("--percent-limit 5 -p %d", pid), "rows")),
		3);
	json_t *absolute =
		json_array_get(json_object_get(report("--symbols half -p %d", pid), "rows"), 0);

	assert_between(number_in(absolute, "self"), 38, 62);
	assert_matches(
		shell("$HEATTOP --duration 0.3 -n --symbols half --percentage relative -p %d", pid),
		"100.00% +[0-9.]+ +[0-9]+ +shares +... half");
	assert_matches(shell("$HEATTOP --duration 0.3 -H -p %d", pid),
		       "[0-9]  shares\n.*[0-9]    ... (half|third)");
}

static void test_check_and_the_list_of_events(void **state)
{
	need_sampling();
	assert_matches(shell("$HEATTOP --check"), "Your own processes +yes");
	if (!geteuid())
		assert_matches(shell("setpriv --bounding-set -sys_ptrace $HEATTOP --check"),
			       "Other users' files +no: grant CAP_SYS_PTRACE");
	assert_matches(shell("$HEATTOP --list-events"), "^cpu-clock$");
	assert_matches(shell("$HEATTOP --help"), "^  -p, --pid LIST +processes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_errors_give_the_cause_and_the_remedy),
		TEST(test_an_ordinary_user_is_told_what_stops_them),
		TEST(test_the_commands_status_is_ours_if_it_ends_first),
		TEST(test_the_commands_output_never_mixes_with_ours),
		TEST(test_the_command_inherits_nothing_of_ours),
		TEST(test_a_report_is_written_once_on_a_signal_or_the_targets_exit),
		TEST(test_safe_in_a_pipe_and_with_stdin_closed),
		TEST(test_foreign_names_stay_text),
		TEST(test_rows_can_be_limited_and_filtered),
		TEST(test_check_and_the_list_of_events),
	};

	return RUN_TESTS(tests);
}
