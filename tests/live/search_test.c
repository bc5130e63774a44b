/* A search finds inlined functions and callers, and the figures follow what it has found. */
#include "tests/support/screen.h"

#define MOST_OF "[6-9][0-9]\\.[0-9]+%"

static pid_t start_trunk(const char *mode)
{
	build("trunk", "trunk", "-g");
	return start("./trunk %s", mode);
}

static void open_on(const char *options, const char *mode)
{
	screen_open(80, 24, "$HEATTOP -e cpu-clock -d 0.25 %s -p %d", options, start_trunk(mode));
}

static void test_an_inlined_function_is_a_row_that_annotates(void **state)
{
	need_screen();
	need_x86_64();
	open_on("", "busy");
	shows("read_body", "checksum");
	press("/ checks Enter");
	shows(MOST_OF " +" MOST_OF ".*\\[i] checksum in read_body and 1 other", " 0 samples");
	press("c");
	shows("↑ ... read_body\n.*↑ ... read_header\n.*\\[i] checksum", NULL);
	press("Escape");
	shows("\\[i] checksum in", NULL);
	press("a");
	shows("checksum +\\(trunk\\), inlined in read_body(.*\n)*.*imul", " ret");
	press("Escape t 2");
	shows("thread trunk(.*\n)*.*" MOST_OF ".*trunk \\([0-9]+\\)", NULL);
}

static void test_a_search_for_a_dso_lists_nothing_inlined(void **state)
{
	need_screen();
	need_x86_64();
	open_on("", "busy");
	press("/ checks Enter");
	shows("\\[i] checksum", NULL);
	press("Escape");
	shows("^all *$", NULL);
	press("/ trunk Enter");
	shows("/trunk(.*\n)*.*\\[.] main", "\\[i]");
}

static void test_reports_select_an_inlined_function(void **state)
{
	need_sampling();
	pid_t pid = start_trunk("busy");
	json_t *json = report("--symbols checksum -p %d", pid);

	assert_int_equal(json_array_size(json_object_get(json, "rows")), 1);
	assert_between(share(json, "symbol=checksum;.*inlined_in=read_body;"), 100, 100);
	assert_true(json_is_null(json_object_get(json, "matched")));
	assert_between(sum_of_rows(json, "samples"), number_in(json, "samples"),
		       number_in(json, "samples"));
	const char *text = shell("$HEATTOP -e cpu-clock --duration 0.6 --symbols checksum,spin "
				 "--annotate checksum -p %d",
				 pid);

	assert_matches(text, "checksum +\\(trunk\\), inlined in read_body");
	assert_matches(text, "checksum +\\(trunk\\), inlined in read_header");
	/* Without the key, a function's host stands for it, and the samples count once. */
	assert_matches(
		shell("$HEATTOP -e cpu-clock --duration 0.6 --symbols checksum,read_body,spin "
		      "--sort dso --percentage relative -p %d",
		      pid),
		"^ +100.00% .* trunk$");
}

static void test_the_figures_follow_a_caller(void **state)
{
	need_screen();
	need_x86_64();
	open_on("--no-children", "busy");
	shows("read_body", NULL);
	press("/ se Enter");
	shows("\\[.*█.*](.*\n)*.*Cores\\(total\\).*\n.*(9[0-9]|100)\\.[0-9]%.* (phase|serve)",
	      "^0\\.0+ cores| 0 samples");
	press("o");
	shows("Total +Cores ", NULL);
	press("2");
	shows("(9[0-9]|100)\\.[0-9]%.*trunk \\([0-9]+\\)", NULL);
}

static void test_and_a_caller_of_waits(void **state)
{
	need_screen();
	need_x86_64();
	open_on("--off-cpu --sort dso,symbol", "asleep");
	press("I / phase3 Enter");
	shows("^~?(0\\.[5-9]|1\\.0)[0-9] threads waiting(.*\n)*.*(9[0-9]|100)\\.[0-9]%.* phase3",
	      NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_an_inlined_function_is_a_row_that_annotates),
		TEST(test_a_search_for_a_dso_lists_nothing_inlined),
		TEST(test_reports_select_an_inlined_function),
		TEST(test_the_figures_follow_a_caller),
		TEST(test_and_a_caller_of_waits),
	};

	return RUN_TESTS(tests);
}
