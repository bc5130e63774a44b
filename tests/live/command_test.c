/* The sampled command: how it starts, shares the terminal, and ends. */
#include "tests/support/screen.h"

#include <signal.h>

#define PATIENCE (30 * SECOND)

/* Each process that a script lists in "pids" must be gone, or a zombie. */
static void assert_listed_are_gone(int count)
{
	assert_int_equal(strtol(shell("wc -l <pids"), NULL, 10), count);
	assert_string_equal(
		shell("for pid in $(<pids); do grep -s '^State:.[^Z]' /proc/$pid/status; done; true"),
		"");
}

static void write_script(const char *name, const char *text)
{
	write_file(name, text);
	shell("chmod +x %s", name);
}

static void write_family(void)
{
	write_script("member", "#!/bin/sh\necho $$ >>pids\nexec sleep 100\n");
	write_script("family", "#!/bin/bash\n"
			       "./member &\n"
			       "(setsid ./member &)\n"
			       "(trap '' TERM; exec ./member) &\n"
			       "./member & stopped=$!\n"
			       "until [ $(wc -l <pids) = 4 ]; do sleep 0.01; done\n"
			       "kill -STOP $stopped\n"
			       "echo $$ >>pids; echo ready; wait\n");
	write_file("pids", "");
}

static void test_every_descendant_ends_with_the_run(void **state)
{
	need_sampling();
	write_family();
	pid_t profiler = start("$HEATTOP -o report -- ./family");

	kill(profiler, SIGTERM);
	assert_int_equal(await_exit_within(profiler, PATIENCE), 0);
	assert_listed_are_gone(5);
}

static void test_the_duration_ends_a_command_that_ignores_sigterm(void **state)
{
	need_sampling();
	struct outcome outcome = attempt(
		"trap '' TERM; $HEATTOP --duration 1 -o report -- sh -c 'echo $$ >pids; exec sleep 100'");

	assert_int_equal(outcome.status, 0);
	assert_matches(outcome.err, "sleep .* gets SIGKILL");
	assert_listed_are_gone(1);
}

static void test_a_child_that_is_born_as_the_run_ends_gets_sigterm_too(void **state)
{
	need_sampling();
	write_script("forker", "#!/bin/sh\nwhile :; do sleep 10 & sleep 0.001; done\n");
	for (int run = 0; run < 3; run++) {
		struct outcome outcome = attempt("$HEATTOP --duration 0.3 -o report -- ./forker");

		assert_int_equal(outcome.status, 0);
		assert_lacks(outcome.err, "SIGKILL");
	}
}

static void test_a_child_that_a_handler_starts_may_save(void **state)
{
	need_sampling();
	write_script("delegator", "#!/bin/sh\ntrap '(sleep 0.3; touch saved) & exit' TERM\n"
				  "sleep 100 & echo ready; wait\n");
	pid_t profiler = start("$HEATTOP -o report -- ./delegator");

	kill(profiler, SIGTERM);
	assert_int_equal(await_exit_within(profiler, PATIENCE), 0);
	await("test -e saved");
}

static void test_children_from_before_the_exec_are_not_the_commands(void **state)
{
	need_sampling();
	write_family();
	write_script("elder", "#!/bin/sh\nuntil [ -s pids ]; do sleep 0.01; done\n"
			      "(sleep 100 & echo $! >orphan)\ntouch orphaned\nexec sleep 100\n");
	pid_t profiler =
		start("sh -c './elder & echo $! >child; exec $HEATTOP -o report -- ./family'");

	await("test -e orphaned");
	kill(profiler, SIGTERM);
	assert_int_equal(await_exit_within(profiler, PATIENCE), 0);
	assert_listed_are_gone(5);
	shell("kill -0 $(<child) && kill -0 $(<orphan)");
	assert_int_equal(attempt("sleep 1 & exec $HEATTOP -o report -- sh -c 'exit 7'").status, 7);
}

static void test_what_a_finished_command_leaves_running_stays(void **state)
{
	need_sampling();
	shell("$HEATTOP -o report -- sh -c 'sleep 100 & echo $! >daemon'");
	shell("grep -q '^State:.[^Z]' /proc/$(<daemon)/status && kill $(<daemon)");
}

/* It notes each signal, and after SIGINT saves until the file "go" exists. */
static void write_saver(void)
{
	write_script("saver", "#!/bin/bash\n"
			      "trap 'echo TERM >>signals; exit' TERM\n"
			      "trap 'echo INT >>signals' INT\n"
			      "echo ready; touch ready\n"
			      "until [ -e go ]; do sleep 0.02; done\n"
			      "echo saved >>signals\n");
}

static void test_sigint_is_passed_on_and_the_command_may_save(void **state)
{
	need_sampling();
	write_saver();
	pid_t profiler = start("$HEATTOP -o report -- ./saver 2>errors");

	kill(profiler, SIGINT);
	await("grep -q 'waiting for saver' errors");
	write_file("go", "");
	assert_int_equal(await_exit_within(profiler, PATIENCE), 0);
	assert_string_equal(shell("cat signals"), "INT\nsaved\n");
}

static void check_ctrl_c(const char *options, const char *shown)
{
	write_saver();
	screen_open(100, 30, "$HEATTOP %s -- ./saver", options);
	await("test -e ready");
	shows(shown, NULL);
	press("C-c");
	shows("waiting for saver", NULL);
}

static void test_ctrl_c_reaches_the_command_once_beside_a_report(void **state)
{
	need_screen();
	check_ctrl_c("-o report", "ready");
	write_file("go", "");
	shows("status=0", NULL);
	assert_string_equal(shell("cat signals"), "INT\nsaved\n");
}

static void test_ctrl_c_on_the_screen_is_passed_on_and_a_second_hurries(void **state)
{
	need_screen();
	check_ctrl_c("", "Functions");
	press("C-c");
	shows("status=0", NULL);
	assert_string_equal(shell("cat signals"), "INT\nTERM\n");
}

static void write_asker(void)
{
	write_script("asker",
		     "#!/bin/sh\nprintf 'Password? ' >/dev/tty\nhead -n 1 /dev/tty >answer\n"
		     "exec sleep $1\n");
}

static void test_the_command_reads_the_terminal_beside_a_report(void **state)
{
	need_screen();
	write_asker();
	screen_open(100, 30, "$HEATTOP -o report -- ./asker 0 </dev/null");
	shows("Password", NULL);
	press("secret Enter");
	shows("status=0", NULL);
	assert_string_equal(shell("cat answer"), "secret\n");
}

static void test_the_screen_lends_the_terminal_to_a_command_that_reads_it(void **state)
{
	need_screen();
	write_asker();
	screen_open(100, 30, "$HEATTOP -- ./asker 100");
	shows("asker has the terminal", NULL);
	press("secret Enter");
	await("grep -qx secret answer");
	press("C-z");
	shows("Functions", NULL);
	press("q");
	shows("status=0", NULL);
}

/* stty reads the screen's modes, and is stopped only when it sets them. */
static void test_a_password_prompt_under_the_screen_takes_enter_and_ctrl_z(void **state)
{
	need_screen();
	write_asker();
	screen_open(
		100, 30,
		"$HEATTOP -- sh -c 'until [ -e go ]; do sleep 0.02; done; stty -echo </dev/tty; ./asker 100'");
	shows("Functions", NULL);
	write_file("go", "");
	shows("Password", NULL);
	await("stty -a -F $(" TMUX "display -p '#{pane_tty}') | grep -q '^isig'");
	press("secret Enter");
	await("grep -qx secret answer");
	assert_lacks(screen_text(), "secret");
	press("C-z");
	shows("Functions", NULL);
}

static void test_the_screen_tells_of_a_stopped_command_and_continues_it(void **state)
{
	need_screen();
	screen_open(100, 30, "$HEATTOP -- sh -c 'kill -STOP $$; exit 5'");
	shows("has been stopped by a signal", NULL);
	press("R");
	shows("Sampling has ended", NULL);
	press("q");
	shows("status=5", NULL);
}

static void test_a_command_that_is_cut_short_leaves_no_raw_terminal(void **state)
{
	need_screen();
	screen_open(
		100, 30,
		"stty -g >before; $HEATTOP --duration 1 -- sh -c "
		"'stty raw -echo </dev/tty; touch raw; sleep 100'; stty -g >after; "
		"$HEATTOP --stdio --duration 1 -- sh -c 'stty raw -echo; sleep 100'; stty -g >>after");
	assert_lacks(shows("status=0", NULL), "^ +# ");
	shell("test -e raw && cat before before | cmp - after");
}

static void test_why_a_command_cannot_run_is_named(void **state)
{
	static const char *const cases[][2] = {
		{ "./dos", "CRLF line ends" },
		{ "./dos_env", "CRLF line ends" },
		{ "./marked", "byte order mark" },
		{ "./orphan", "its #! line names /no/such/shell" },
		{ "./plain", "chmod \\+x" },
		{ "dos", "write ./dos" },
		{ "./", "Is a directory" },
		{ "./junk", "neither a Linux program nor a script" },
		{ "'ls -l'", "leave out the quotes" },
		{ "A=1 ls", "put env before it" },
		{ "--stdio ls", "options go before" },
		{ "$'true\\r'", "carriage return" },
	};

	need_sampling();
	write_script("dos", "#!/bin/sh\r\ntrue\r\n");
	write_script("dos_env", "#!/usr/bin/env sh\r\ntrue\r\n");
	write_script("marked", BYTE_ORDER_MARK "#!/usr/bin/env python3\n");
	write_script("orphan", "#!/no/such/shell\n");
	write_file("plain", "#!/bin/sh\n");
	shell("printf 'MZ\\0\\0\\n' >junk; chmod +x junk");
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct outcome outcome = attempt("$HEATTOP -o report -- %s", cases[i][0]);

		assert_matches(outcome.err, format("^heattop: cannot run .*%s", cases[i][1]));
		assert_int_equal(outcome.status, 1);
	}
	write_script("bare", "exit 3\n");
	assert_int_equal(attempt("$HEATTOP -o report -- ./bare").status, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_descendant_ends_with_the_run),
		TEST(test_the_duration_ends_a_command_that_ignores_sigterm),
		TEST(test_a_child_that_is_born_as_the_run_ends_gets_sigterm_too),
		TEST(test_a_child_that_a_handler_starts_may_save),
		TEST(test_children_from_before_the_exec_are_not_the_commands),
		TEST(test_what_a_finished_command_leaves_running_stays),
		TEST(test_sigint_is_passed_on_and_the_command_may_save),
		TEST(test_ctrl_c_reaches_the_command_once_beside_a_report),
		TEST(test_ctrl_c_on_the_screen_is_passed_on_and_a_second_hurries),
		TEST(test_the_command_reads_the_terminal_beside_a_report),
		TEST(test_the_screen_lends_the_terminal_to_a_command_that_reads_it),
		TEST(test_a_password_prompt_under_the_screen_takes_enter_and_ctrl_z),
		TEST(test_the_screen_tells_of_a_stopped_command_and_continues_it),
		TEST(test_a_command_that_is_cut_short_leaves_no_raw_terminal),
		TEST(test_why_a_command_cannot_run_is_named),
	};

	return RUN_TESTS(tests);
}
