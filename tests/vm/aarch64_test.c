/* arm64, with an emulated PMU and pointer authentication. tests/vm/check runs it inside QEMU. */
#include "tests/support/reports.h"

#define FROM_MAIN "^[a-z_]+;_start;(__libc_start[a-z_]*;|libc.so.6\\+0x[0-9a-f]+;)+main;"
#define KERNEL "([^;]*_\\[k\\];)*$" /* an interrupt may come anywhere */
#define SHALLOW "main;shallow;(small_frame;){5}leaf;" KERNEL
#define EDGES FROM_MAIN "(edges;(middle;(inner;)?)?)?" KERNEL

static double share_in(const char *command, const char *options, const char *pattern)
{
	pid_t pid = start("/programs/%s", command);
	const char *stacks = folded("-e cycles -F 199 --duration 1.5 %s -p %d", options, pid);

	shell("kill -9 %d", pid);
	return stack_share(stacks, pattern);
}

static void test_whole_stacks_with_signed_return_addresses(void **state)
{
	assert_matches(shell("cat /proc/cpuinfo"), "paca");
	assert_between(
		share_in("signed shallow", "", FROM_MAIN "shallow;(small_frame;){5}leaf;" KERNEL),
		90, 100);
	assert_between(share_in("signed edges", "", EDGES), 90, 100);
	assert_between(share_in("signed realigned", "",
				FROM_MAIN "(realigned;(aligned_frame;(inner;)?)?)?" KERNEL),
		       90, 100);
	assert_between(share_in("frameless edges", "", EDGES), 90, 100);
}

static void test_through_libc_signals_and_the_plt(void **state)
{
	assert_between(share_in("signed callback", "", FROM_MAIN "callback;.*qsort"), 75, 100);
	assert_between(share_in("signed signalled", "", FROM_MAIN "signalled;.*(raise|kill)"), 75,
		       100);
	assert_between(share_in("signed plt", "", FROM_MAIN "(plt;([^;]*;)?)?" KERNEL), 90, 100);
	assert_between(share_in("signed plt", "", ";plt;strlen@plt;"), 1, 100);
}

static void test_by_frame_pointer(void **state)
{
	/* Without tables, stacks are cut until the symbols have loaded, which is slow here. */
	const char *once_loaded = "--duration 7 --from 5";

	assert_between(share_in("no_tables shallow", once_loaded,
				FROM_MAIN "shallow;(small_frame;){5}leaf;" KERNEL),
		       90, 100);
	assert_between(share_in("no_tables edges", once_loaded, EDGES), 90, 100);
	assert_between(share_in("signed shallow", "--call-graph fp", SHALLOW), 90, 100);
}

static void test_cycles_are_the_default(void **state)
{
	pid_t pid = start("/programs/shares");
	json_t *json = parse_report(shell("$HEATTOP --duration 3 --format json -p %d", pid));

	assert_string_equal(json_string_value(json_object_get(json, "event")), "cycles");
	assert_shares(json);
}

static void test_cycles_at_a_frequency_give_the_cores_of_a_partly_busy_cpu(void **state)
{
	json_t *json = report(
		"--duration 60 --sort pid -e cycles -F 499 -- /programs/tallies bursts 2000");

	/* Counting samples would give too much. The timer skips ticks while the host is busy. */
	assert_between(cpu_seconds_in(json), 0.8, 2.6);
}

static void test_multiplexed_events_are_scaled_and_marked(void **state)
{
	const char *events =
		"-F 99 -e cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles";
	pid_t pid = start("/programs/shares");

	assert_between(number_in(report("--duration 2 %s -p %d", events, pid), "counted"), 20, 85);
	assert_matches(shell("$HEATTOP --duration 1 %s -p %d", events, pid), "scaled from [0-9]+%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_whole_stacks_with_signed_return_addresses),
		TEST(test_through_libc_signals_and_the_plt),
		TEST(test_by_frame_pointer),
		TEST(test_cycles_are_the_default),
		TEST(test_cycles_at_a_frequency_give_the_cores_of_a_partly_busy_cpu),
		TEST(test_multiplexed_events_are_scaled_and_marked),
	};

	return RUN_TESTS(tests);
}
