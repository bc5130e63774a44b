/* Whose names a perf map holds: after an exec, a reused pid, a rewrite, and across pid namespaces.
 */
#include "tests/support/reports.h"

#include <signal.h>
#include <unistd.h>

/* Runs the rest as pid 1 of a namespace, in which the directory "tmp" is /tmp. */
#define CONTAINED \
	"unshare -pfm --kill-child sh -c 'mount -n --bind tmp /tmp && exec ./announcer \"$@\"' - "

#define need_announcer()                             \
	do {                                         \
		need_x86_64();                       \
		need_root();                         \
		build("announcer", "announcer", ""); \
		shell("mkdir tmp");                  \
	} while (0)

static pid_t watch(pid_t pid)
{
	return launch("$HEATTOP -e cpu-clock --format json -s symbol --every 0.1 --record out.data "
		      "-p %d >reports",
		      pid);
}

/* Waits for some reports in which the pattern stands, lets the program go on, and forgets them. */
static void await_reports(const char *pattern, const char *next)
{
	long before = atol(shell("touch reports; wc -l <reports"));

	await("test $(tail -n +%ld reports | grep -c '%s') -ge 4", before + 1, pattern);
	write_file(next, "");
}

static json_t *latest_report(pid_t profiler)
{
	json_t *latest = parse_report(shell("tail -n 2 reports | head -n 1"));

	kill(profiler, SIGINT);
	assert_int_equal(await_exit(profiler), 0);
	return latest;
}

static void test_names_end_with_an_exec(void **state)
{
	need_announcer();
	pid_t pid = start("./announcer fixed w 0=before 0:next exec fixed 0:never");
	pid_t profiler = watch(pid);

	await_reports("\"before\"", "next");
	await_reports("has no names", "unused");
	assert_between(share(latest_report(profiler), "symbol=before;"), 0, 0);
	json_t *replay = parse_report(shell("$HEATTOP -i out.data --format json -s symbol"));

	unlink(format("/tmp/perf-%d.map", pid));
	assert_between(share(replay, "symbol=before;"), 1, 95);
	assert_between(share(replay, "symbol=\\[unknown];"), 1, 95);
}

static void test_nor_do_the_next_programs_names_reach_back(void **state)
{
	need_announcer();
	pid_t pid = start("./announcer fixed w 1=other 0:next exec fixed w 0=after 1=busy 1:never");
	pid_t profiler = launch("$HEATTOP -e cpu-clock --format json -s symbol --record out.data "
				"--log log -p %d >report",
				pid);

	await("grep -qs 'found /tmp/perf' log");
	write_file("next", "");
	await("test $(grep -c 'found /tmp/perf' log) = 2 && grep -q busy /tmp/perf-%d.map", pid);
	shell("sleep 0.3");
	kill(profiler, SIGINT);
	await_exit(profiler);
	const char *reports[] = { shell("cat report"),
				  shell("$HEATTOP -i out.data --format json -s symbol") };

	unlink(format("/tmp/perf-%d.map", pid));
	for (size_t i = 0; i < COUNT_OF(reports); i++) {
		assert_between(share(parse_report(reports[i]), "symbol=after;"), 0, 0);
		assert_between(share(parse_report(reports[i]), "symbol=busy;"), 1, 100);
	}
}

/* The share of each symbol, with an earlier process's map in place. */
static json_t *after_a_stale_map(const char *steps)
{
	shell("rm -f tmp/*; echo 10000000 b stale >tmp/perf-1.map; sleep 0.1");
	pid_t pid = child_of(start(CONTAINED "%s", steps));
	json_t *found = report("-p %d --duration 0.3", pid);

	kill(pid, SIGKILL);
	return found;
}

static void test_a_stale_map_stays_stale_when_a_line_is_appended(void **state)
{
	need_announcer();
	skip_unless(atol(shell("stat -c %%W tmp")), "the file system has no birth times");
	json_t *appended = after_a_stale_map("fixed a 1=fresh 0:never");

	assert_between(share(appended, "symbol=stale;"), 0, 0);
	assert_matches(notices_of(appended), "is older than the program");
	assert_between(share(after_a_stale_map("fixed a 1=fresh close 1:never"), "symbol=fresh;"),
		       80, 100);
	assert_between(share(after_a_stale_map("fixed w 0=fresh 1=last 0:never"), "symbol=fresh;"),
		       80, 100);
	skip_unless(atol(shell("cat /proc/sys/kernel/randomize_va_space")),
		    "addresses are not randomised");
	assert_between(
		share(after_a_stale_map("random a 0=fresh 1=last close 0:never"), "symbol=fresh;"),
		80, 100);
}

static void test_a_rewritten_map_withdraws_what_it_no_longer_has(void **state)
{
	need_announcer();
	pid_t profiler = watch(child_of(
		start(CONTAINED "fixed w 0=gone 1=kept 0:one close "
				"w 1=kept 1=longer_than_both_before 1=kept 1:two 0:never")));

	await_reports("\"gone\"", "one");
	await_reports("\"kept\"", "two");
	await_reports("unknown", "unused");
	assert_between(share(latest_report(profiler), "symbol=gone;"), 0, 0);
}

static void test_two_pid_namespaces_that_share_tmp(void **state)
{
	need_announcer();
	pid_t first = child_of(start(CONTAINED "fixed w 0=first close 0:never"));
	pid_t second = child_of(start(CONTAINED "fixed w 0=second 0:never"));
	json_t *of_first = report("-p %d --duration 0.3", first);

	assert_between(share(of_first, "symbol=second;"), 0, 0);
	assert_matches(notices_of(of_first),
		       format("Processes %d and %d both write", first, second));
	assert_between(share(report("-p %d --duration 0.3", second), "symbol=second;"), 80, 100);
	start(CONTAINED "fixed a 0=third close 0:never");
	kill(first, SIGKILL);
	await("! test -e /proc/%d", first);
	assert_between(share(report("-p %d --duration 0.3", second), "symbol=third;"), 0, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_names_end_with_an_exec),
		TEST(test_nor_do_the_next_programs_names_reach_back),
		TEST(test_a_stale_map_stays_stale_when_a_line_is_appended),
		TEST(test_a_rewritten_map_withdraws_what_it_no_longer_has),
		TEST(test_two_pid_namespaces_that_share_tmp),
	};

	return RUN_TESTS(tests);
}
