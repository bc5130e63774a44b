/* Which processes are sampled, and how they are told apart: --tree, T and command lines. */
#include "tests/support/screen.h"

#include <signal.h>

static pid_t start_server(const char *mode)
{
	build("servers", "servers", "");
	return start("./servers %s --leave room for a title", mode);
}

static void test_busy_descendants_that_are_left_out_get_a_notice(void **state)
{
	need_sampling();
	const char *notices = notices_of(report("-p %d", start_server("prefork")));

	assert_matches(notices,
		       "2 descendants .*\\(worker, manager\\).* [01]\\.[0-9]+ cores.*--tree");
	assert_lacks(notices, "hardly");
}

static void test_the_notice_counts_the_brief_children_of_a_descendant(void **state)
{
	need_sampling();
	assert_matches(notices_of(report("-p %d", start_server("spawn"))),
		       "spawner.* (0\\.[1-9]|1\\.[0-4])[0-9] cores");
}

static void test_brief_children_have_their_parents_command_line(void **state)
{
	need_sampling();
	pid_t pid = launch(
		"sh -c 'while :; do (i=0; while [ $i -lt 999 ]; do i=$((i+1)); done); done'");

	assert_between(share(report("--sort cmdline -p %d", pid), "cmdline=sh -c while"), 80, 100);
}

static void test_tree_takes_in_grandchildren_for_samples_waits_and_recordings(void **state)
{
	need_sampling();
	pid_t master = start_server("prefork");
	json_t *json = report("--tree -p %d --duration 0.5 --record r.data", master);

	assert_between(share(json, "comm=worker;.*symbol=serve;"), 90, 100);
	assert_between(cpu_seconds_in(json), 0.02, 0.55);
	assert_lacks(notices_of(json), "--tree");
	assert_matches(shell("$HEATTOP -i r.data"), "serve");
	assert_matches(shell("$HEATTOP --tree -p %d --off-cpu --duration 0.4 -s comm", master),
		       "manager");
}

/* At most one process works at a time, so any that counted twice would show in the sum. */
static void test_tree_counts_the_children_of_a_forking_descendant_once(void **state)
{
	need_sampling();
	json_t *json = report("--tree -p %d --duration 0.5", start_server("spawn"));

	assert_between(share(json, "comm=job;.*symbol=serve;"), 30, 100);
	assert_between(cpu_seconds_in(json), 0.02, 0.65);
}

static void test_tree_needs_processes(void **state)
{
	static const char *const wrong[] = { "", "-t 1", "-p 1 --no-inherit", "-- true" };

	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		struct outcome outcome = attempt("$HEATTOP --duration 0.1 --tree %s", wrong[i]);

		assert_int_equal(outcome.status, 2);
		assert_matches(outcome.err, "--tree takes in");
	}
}

static void test_t_takes_in_the_descendants_and_i_describes_one(void **state)
{
	need_screen();
	pid_t master = start_server("prefork"), manager = child_of(master);
	pid_t worker = child_of(manager);

	screen_open(80, 24, "$HEATTOP -p %d", master);
	shows("busy descendants that are not sampled. T takes", "hardly runs");
	press("T");
	shows("2 more processes are sampled from now on", NULL);
	assert_matches(shows("\\] serve$", "not sampled"), "\\+ descend");
	press("2");
	shows(format("worker \\(%d\\) pool www", worker), NULL);
	press("i");
	const char *details = shows("Unit/container", NULL);

	assert_matches(details, "Command line +worker: pool www$");
	assert_matches(details, format("User .*\\(%u\\)", geteuid()));
	assert_matches(details, format("Parent +manager \\(%d\\)", manager));
	assert_matches(details, "Started .*[0-9]{2}:[0-9]{2}");
	press("Escape");
	shows("Process / Thread", NULL);
	press("T");
	shows("sampled already", NULL);
}

static void test_t_takes_in_the_descendants_while_waits_are_shown(void **state)
{
	need_screen();
	screen_open(80, 24, "$HEATTOP --off-cpu -p %d", start_server("prefork"));
	shows("threads waiting", NULL);
	press("I 2");
	shows("servers \\([0-9]+\\) prefork", "manager");
	press("T");
	shows("manager \\([0-9]+\\)", NULL);
}

static void test_processes_are_told_apart_by_their_command_lines(void **state)
{
	need_screen();
	build("shares", "shares", "");
	pid_t blue = start("./shares -1 --tenant blue");
	pid_t red = start("./shares -1 --tenant $'red\\e[2J'");

	screen_open(80, 24, "$HEATTOP -p %d,%d", blue, red);
	shows("half", NULL);
	press("2");
	shows("--tenant blue", NULL);
	shows("--tenant red\\\\x1b\\[2J", NULL);
	press("1 p");
	shows("Zoom to", NULL);
	shows(format("%%  shares \\(%d\\) -1 --tenant blue", blue), NULL);
	press("Escape");
	shows("half", "Zoom to");
	press("2 / blue Enter");
	shows("--tenant blue", "--tenant red");
	press("T");
	shows("no descendants that are left out", NULL);
	kill(blue, SIGKILL);
	await_exit(blue);
	press("i");
	shows("User, parent +unknown, as the process has exited", NULL);
}

static void test_a_recording_says_what_it_does_not_know(void **state)
{
	need_screen();
	report("--duration 0.2 --record r.data -p %d", start_server("retitle"));
	screen_open(80, 24, "$HEATTOP -i r.data");
	shows("as_blue", NULL);
	press("T");
	shows("T is for a live run with -p", NULL);
	press("2 i");
	shows("User, parent +unknown, as it was not recorded", NULL);
}

static void test_samples_keep_the_command_line_of_their_time(void **state)
{
	need_screen();
	pid_t server = start_server("retitle");

	screen_open(80, 24, "$HEATTOP -p %d -s cmdline,symbol", server);
	shows("tenant blue.*as_blue", NULL);
	kill(server, SIGUSR1);
	assert_lacks(shows("tenant green.*as_green", NULL), "tenant green.*as_blue");
	press("2");
	shows(format("servers \\(%d\\) tenant green", server), NULL);
}

static void test_a_command_line_that_changes_all_the_time_is_one_row(void **state)
{
	need_sampling();
	assert_between(share(report("-p %d -s cmdline", start_server("count")),
			     "cmdline=servers: alice \\.\\.\\.;"),
		       60, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_busy_descendants_that_are_left_out_get_a_notice),
		TEST(test_the_notice_counts_the_brief_children_of_a_descendant),
		TEST(test_brief_children_have_their_parents_command_line),
		TEST(test_tree_takes_in_grandchildren_for_samples_waits_and_recordings),
		TEST(test_tree_counts_the_children_of_a_forking_descendant_once),
		TEST(test_tree_needs_processes),
		TEST(test_t_takes_in_the_descendants_and_i_describes_one),
		TEST(test_t_takes_in_the_descendants_while_waits_are_shown),
		TEST(test_processes_are_told_apart_by_their_command_lines),
		TEST(test_a_recording_says_what_it_does_not_know),
		TEST(test_samples_keep_the_command_line_of_their_time),
		TEST(test_a_command_line_that_changes_all_the_time_is_one_row),
	};

	return RUN_TESTS(tests);
}
