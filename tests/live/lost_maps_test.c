/* Names after the records of maps have overflowed their buffer. */
#include "tests/support/reports.h"

#include <signal.h>

static void assert_no_impossible_caller(const char *stacks)
{
	assert_between(stack_share(stacks, "call_a;.*hot_b;|call_b;.*hot_a;"), 0, 0);
	assert_between(stack_share(stacks, "call_a;plugin_run;hot_a;"), 0.5, 100);
	assert_between(stack_share(stacks, "call_b;plugin_run;hot_b;"), 0.5, 100);
}

static void test_no_impossible_caller_live_or_in_a_replay(void **state)
{
	need_sampling();
	build("plugin", "a.so", "-shared -fPIC -DHOT=hot_a -DTURNS=30000");
	build("plugin", "b.so", "-shared -fPIC -DHOT=hot_b -DTURNS=30000");
	build("swaps", "swaps", "");
	pid_t profiler = launch("$HEATTOP -e cpu-clock --call-graph dwarf,2048 --format folded "
				"--every 0.2 --record out.data --log log -p %d >stacks 2>notices",
				start("./swaps"));

	await("grep -q hot_a stacks");
	kill(profiler, SIGSTOP);
	for (int thousand = 0; thousand < 12; thousand++) {
		shell("rm -f swapped");
		await("test -e swapped");
	}
	kill(profiler, SIGCONT);
	await("grep -q 'lost .* records of maps' log");
	shell("rm swapped");
	await("test -e swapped && tail -n 30 stacks | grep -q 'call_b;plugin_run;hot_b'");
	kill(profiler, SIGINT);
	assert_int_equal(await_exit(profiler), 0);
	assert_no_impossible_caller(shell("cat stacks"));
	assert_no_impossible_caller(shell("$HEATTOP -i out.data --format folded"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_no_impossible_caller_live_or_in_a_replay),
	};

	return RUN_TESTS(tests);
}
