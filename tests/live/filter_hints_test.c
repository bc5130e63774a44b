/* What is said of a name in --comms, --dsos or --symbols that matches nothing. */
#include "tests/support/reports.h"

static void test_a_name_that_matches_nothing_gets_the_nearest(void **state)
{
	static const char *const cases[][2] = {
		{ "--dsos split", "--dsos split matches nothing.*Did you mean split.v2\\?" },
		{ "-g --dsos libc", "Did you mean libc[.-][^ ]*\\?" },
		{ "--comms SPLIT", "--comms SPLIT .*Did you mean split.v2\\?" },
		{ "--symbols half,thrid", "--symbols thrid .*Did you mean third\\?" },
		{ "--symbols zzzzzz",
		  "--symbols zzzzzz matches nothing that was sampled\\.([^ ]|$)" },
	};

	need_sampling();
	build("shares", "split.v2", "");
	shell("$HEATTOP -g --duration 0.5 --record r.data -o /dev/null -p %d", start("./split.v2"));
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_matches(shell("$HEATTOP -i r.data %s", cases[i][0]), cases[i][1]);
	assert_lacks(
		shell("$HEATTOP -i r.data --comms split.v2 --dsos split.v2 --symbols half,zzzzzz"),
		"matches nothing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_a_name_that_matches_nothing_gets_the_nearest),
	};

	return RUN_TESTS(tests);
}
