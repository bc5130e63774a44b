/* At 80x24, the hot code and its names get the room, and what is left out is marked. */
#include "tests/support/screen.h"

#define LONG_NAME "write_the_answer_to_the_client_in_chunks"

static void open_on(const char *options, const char *mode)
{
	build("trunk", "trunk", "");
	screen_open(80, 24, "$HEATTOP -e cpu-clock -d 0.25 %s -p %d", options,
		    start("./trunk %s", mode));
}

static void freeze_with_enough_samples(void)
{
	shows("([3-9][0-9]{2}|[0-9]{4}) samples", NULL);
	press("f");
}

static void test_the_flame_graph_folds_its_trunk(void **state)
{
	need_screen();
	need_x86_64();
	open_on("", "busy");
	freeze_with_enough_samples();
	press("5");
	shows("^\\|_start › \\([0-9]+ more\\) › .*filter5 *\n\\|serve *\n.*\\|read_body", "phase1");
	press("/ phase3 Enter");
	shows("^\\|phase3 *\n(.*\n)*.*\\|read_body", NULL);
	press("Escape");
	shows("more\\) › .*filter5", "phase3");
	press("+");
	shows("↓[0-9]+\n\\|_start *\n(.*\n)*\\|event1 *\n(.*\n)*↓", "read_body");
	press("C");
	shows("\\|read_body", NULL);
}

static void test_so_does_the_tree(void **state)
{
	need_screen();
	need_x86_64();
	open_on("", "busy");
	freeze_with_enough_samples();
	press("4");
	shows("▸ _start › \\([0-9]+ more\\) › .*filter5\n.*serve\n.*read_body\n(.*\n)*.*" LONG_NAME,
	      "Trend");
	press("Enter");
	shows("↓[0-9]+\n.*▾ ... _start\n(.*\n)*.*event1\n", "read_body");
	press("r");
	shows("bottom-up.*\n.*read_body\n.*▸ serve › filter5 › .*more\\)", NULL);
}

static void test_hot_code_beyond_the_edge_is_scrolled_to(void **state)
{
	need_screen();
	need_x86_64();
	open_on("-F 4000", "branching");
	shows("[2-9][0-9]{3} samples", NULL);
	press("f 5");
	shows("↑[0-9]+(.*\n)*.*\\|read_body", "_start");
	press("4");
	shows("top-down +↑[0-9]+(.*\n)*.*read_body", "_start");
}

static void test_processes_are_the_first_level(void **state)
{
	need_screen();
	need_x86_64();
	build("trunk", "trunk", "");
	screen_open(80, 24, "$HEATTOP -e cpu-clock -d 0.25 -- ./trunk busy 1");
	shows("read_body", NULL);
	press("5");
	shows("^\\|trunk \\([0-9]+\\) *\\|trunk \\([0-9]+\\) *\n\\|_start.*\\|_start", NULL);
	press("4");
	shows("top-down.*\n.*▾ trunk \\([0-9]+\\) busy 1\n.*_start", NULL);
	press("Down p");
	shows("all › process trunk", NULL);
	/* A baseline's processes may be others. */
	press("Escape b");
	shows("Change.*top-down.*\n.*_start", NULL);
}

static void test_a_pool_of_workers_shares_one_row(void **state)
{
	need_screen();
	need_x86_64();
	build("trunk", "trunk", "");
	screen_open(80, 24, "$HEATTOP -e cpu-clock -d 0.25 -- ./trunk quiet 4");
	shows("read_body", NULL);
	press("5");
	shows("^\\|trunk \\(5 processes\\) *\n\\|_start", NULL);
}

static void test_names_and_ids_keep_their_room(void **state)
{
	need_screen();
	build("trunk", "a_rather_long_name", "");
	pid_t pid = start("./a_rather_long_name busy");

	screen_open(80, 24, "$HEATTOP -e cpu-clock -d 0.25 -p %d", pid);
	shows(LONG_NAME, "Trend");
	press("f");
	shows(format("^heattop  a_rather_long_n \\(%d\\).*frozen", pid), NULL);
	press("s Down Space Enter");
	shows(format("Thread.*\n.* a_[a-z_]*… \\(%d\\) .*read_body", pid), NULL);
}

/* The screen asks for few rows until the cursor moves, which nobody should notice. */
static void freeze_and_save_a_long_list(void)
{
	shell("for i in $(seq 100 299); do echo \"void f$i(void) { for (volatile int n = 0; n < 99999; n++); }\"; done >many.c");
	shell("echo \"int main(void) { for (;;) { $(seq -f 'f%%g();' 100 299) } }\" >>many.c && gcc many.c -o many");
	screen_open(80, 24, "$HEATTOP -e cpu-clock -F 4000 -K -p %d", launch("./many"));
	shows("([4-9][0-9]{3}|[0-9]{5}) samples", NULL);
	press("f P C-u all.txt Enter");
	await("[ $(grep -c '] f[0-9]' all.txt) -gt 150 ]");
}

static void test_paging_goes_through_a_long_list(void **state)
{
	need_screen();
	freeze_and_save_a_long_list();
	press("NPage NPage NPage NPage NPage NPage");
	shows(shell("grep -v '^#' all.txt | awk 'NR == 90 { printf \" %%s$\", $NF }'"), NULL);
}

static void test_a_long_list_is_whole(void **state)
{
	need_screen();
	freeze_and_save_a_long_list();
	shell(TMUX "resize-window -x 80 -y 110");
	shows("(.* f[0-9]{3}\n){100}", NULL);
	press("End");
	shows(format("%s *\n.*\n?1 Functions",
		     shell("grep -v '^$' all.txt | tail -1 | awk '{ printf $NF }'")),
	      NULL);
}

static void test_small_rates_have_their_digits(void **state)
{
	need_screen();
	open_on("-F 4000", "quiet");
	shows("^0\\.[0-2][0-9]{2,3} cores(.*\n)*.* 0\\.[0-9]{3,4} .*read_body", NULL);
	press("b");
	shows("Change(.*\n)*.*[-+]0\\.[0-9]{3,4} ", "[-+]0\\.0+ ");
}

static void test_one_slice_has_no_trend(void **state)
{
	need_screen();
	open_on("--call-graph none --symbols read_body -d 1", "busy");
	shows("in [3-9] s(.*\n)*.*Trend.*\n[ 0-9.%]*(▁|▂|▃|▄|▅|▆|▇|█){3,9} .*read_body", NULL);
	press("f { { { { { {");
	shows("in 1 s(.*\n)*.*Trend.*\n[ 0-9.%]*trunk .*read_body", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_flame_graph_folds_its_trunk),
		TEST(test_so_does_the_tree),
		TEST(test_hot_code_beyond_the_edge_is_scrolled_to),
		TEST(test_processes_are_the_first_level),
		TEST(test_a_pool_of_workers_shares_one_row),
		TEST(test_names_and_ids_keep_their_room),
		TEST(test_paging_goes_through_a_long_list),
		TEST(test_a_long_list_is_whole),
		TEST(test_small_rates_have_their_digits),
		TEST(test_one_slice_has_no_trend),
	};

	return RUN_TESTS(tests);
}
