/* What --log writes, and where it refuses to. stalls_test.c has a log on a disk that hangs. */
#include "tests/support/reports.h"

#include <signal.h>

#define DATE "[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\\.[0-9]{3}Z"

/* Runs heattop with a new log, checks the form of each line, and returns them all. */
static const char *log_of(const char *arguments)
{
	attempt("rm -f log; $HEATTOP -e cpu-clock --duration 0.5 --log log %s", arguments);
	assert_string_equal(
		attempt("grep -avE '^" DATE " (error|warning|info|debug) +[^ ]' log").out, "");
	return shell("cat log");
}

static const char *busy_target(void)
{
	build("shares", "shares", "");
	return format("-p %d", start("./shares"));
}

static void test_it_names_the_run_its_events_and_its_end(void **state)
{
	need_sampling();
	const char *log = log_of(busy_target());

	assert_matches(log, "info +heattop [0-9.]+ on Linux");
	assert_matches(log, "info +started as:.* --duration 0.5");
	assert_matches(shell("grep -v 'started as' log"), "info .*cpu-clock");
	assert_matches(shell("tail -n 1 log"), "exiting with status 0");
	assert_between(strtod(shell("echo $(($(date +%%s) - $(date -d %.24s +%%s)))", log), NULL),
		       0, 120);
}

static void test_it_names_the_files_that_were_tried(void **state)
{
	need_sampling();
	build("shares", "shares", "-s");
	const char *id = shell("readelf -n shares | sed -n 's/.*Build ID: //p'");
	const char *log = log_of(format("--log-level debug -p %d", start("./shares")));

	assert_matches(log, format("%s/shares", scratch_path()));
	assert_matches(log, format("debug .*/\\.build-id/%.2s/%.38s\\.debug", id, id + 2));
}

static void test_it_names_losses(void **state)
{
	need_sampling();
	pid_t profiler = launch(
		"$HEATTOP -e cpu-clock -F 10000 -m 1 --log log --format json --every 0.2 %s >reports",
		busy_target());

	await("test -s reports");
	kill(profiler, SIGSTOP);
	shell("./shares 3000");
	kill(profiler, SIGCONT);
	await("grep -qE 'Z warning .*(lost|loss)' log");
}

static void test_the_level_sets_how_much_is_written(void **state)
{
	need_sampling();
	const char *target = busy_target();

	assert_matches(log_of(target), "Z debug");
	assert_lacks(log_of(format("--log-level info %s", target)), "Z debug");
	assert_lacks(log_of(format("--log-level warning %s", target)), "Z (info|debug)");
	assert_string_equal(log_of(format("--log-level error %s", target)), "");
	assert_matches(log_of("--log-level error -p 4194303"), "Z error +.*no process 4194303");
	struct outcome outcome = attempt("$HEATTOP --log log --log-level loud -- true");

	assert_matches(outcome.err, "^heattop: .*loud");
	assert_int_equal(outcome.status, 2);
}

static void test_foreign_text_is_escaped(void **state)
{
	need_sampling();
	build("shares", "odd\033[2J\nname", "");
	const char *log = log_of("--log-level debug -- ./odd*name");

	assert_matches(log, "odd\\\\x1b\\[2J\\\\x0aname");
	assert_null(strchr(log, '\033'));
}

static void test_it_is_private_and_is_appended_to(void **state)
{
	need_sampling();
	log_of("-- true");
	assert_string_equal(shell("stat -c %%a log"), "600\n");
	shell("$HEATTOP --log log -- true");
	assert_string_equal(shell("grep -c 'started as' log"), "2\n");
}

static void test_it_is_never_written_into_another_file_of_the_run(void **state)
{
	static const char *const uses[] = { "-o file -- true", "--record file -- true", "-i file",
					    "--baseline file -- true" };
	static const char *const names[] = { "file", "./file", "link" };

	write_file("file", "precious");
	shell("ln -s file link");
	for (size_t use = 0; use < COUNT_OF(uses); use++) {
		for (size_t name = 0; name < COUNT_OF(names); name++) {
			struct outcome outcome =
				attempt("$HEATTOP --log %s %s", names[name], uses[use]);

			assert_matches(outcome.err, "^heattop: .*give --log another name");
			assert_int_equal(outcome.status, 2);
			assert_string_equal(shell("cat file"), "precious");
		}
	}
	assert_int_equal(attempt("$HEATTOP --log new -o new -- true").status, 2);
}

static void test_a_bad_path_is_an_error(void **state)
{
	struct outcome outcome = attempt("$HEATTOP --log no/such/log -- touch ran");

	assert_matches(outcome.err, "^heattop: cannot write no/such/log: No such file");
	assert_int_equal(outcome.status, 1);
	assert_int_not_equal(access("ran", F_OK), 0);
	assert_matches(attempt("$HEATTOP --log . -- true").err,
		       "^heattop: cannot write \\.: Is a directory");
}

static void test_a_full_disk_ends_only_the_log(void **state)
{
	need_sampling();
	assert_shares(report("--log /dev/full %s", busy_target()));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_it_names_the_run_its_events_and_its_end),
		TEST(test_it_names_the_files_that_were_tried),
		TEST(test_it_names_losses),
		TEST(test_the_level_sets_how_much_is_written),
		TEST(test_foreign_text_is_escaped),
		TEST(test_it_is_private_and_is_appended_to),
		TEST(test_it_is_never_written_into_another_file_of_the_run),
		TEST(test_a_bad_path_is_an_error),
		TEST(test_a_full_disk_ends_only_the_log),
	};

	return RUN_TESTS(tests);
}
