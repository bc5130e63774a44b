/* Summaries and images from runs, recordings and stores, and from the screen at 80x24. */
#include "tests/support/made_store.h"
#include "tests/support/screen.h"

static void test_summaries_of_a_command_and_of_its_recording(void **state)
{
	need_sampling();
	build("shares", "shares", "-g");
	const char *summary = shell(
		"LC_ALL=C $HEATTOP -e cpu-clock --format summary --duration 0.5 --record a.data -- ./shares");

	assert_matches(summary, format("heattop summary of shares .*\nHost: %.*s   Time: ",
				       (int)strcspn(shell("uname -n"), "\n"), shell("uname -n")));
	assert_matches(summary, "  half  \\(shares\\)\n +[0-9.]+% < main\n");
	assert_lacks(summary, "< main < |WAITING");
	shell("LC_ALL=C $HEATTOP -i a.data -o a.summary && $HEATTOP -i a.data -o a.svg");
	assert_matches(shell("cat a.summary"),
		       "By process: shares (.*\n)+.*  half  \\(shares\\)\n");
	assert_matches(shell("cat a.svg"), "<title>main (.*\n)+.*<title>half ");
	assert_between(
		strtol(shell("$HEATTOP -i a.data --format summary --every 0.2 | grep -c ^Host"),
		       NULL, 10),
		2, 100);
	assert_matches(shell("$HEATTOP -i a.data --baseline a.data --format summary"),
		       "Baseline: a.data(.*\n)+ *Change");
	assert_matches(attempt("$HEATTOP -i a.data --format folded --symbols half").err,
		       "Filter: Symbol \"half\"");
	assert_matches(shell("LC_ALL=C $HEATTOP -i a.data --format summary --symbols spin"),
		       "  \\[i\\] spin in half and 2 others  \\(shares\\)\n +[0-9.]+% < half\n");
	assert_lacks(attempt("$HEATTOP -i a.data --format folded").err, "a.data");
	assert_lacks(shell("LC_ALL=C $HEATTOP --format summary --call-graph none -- ./shares 1"),
		     "<");
}

static void test_with_waits_it_has_both(void **state)
{
	need_root();
	build("waits", "waits", "");
	assert_matches(
		shell("$HEATTOP --off-cpu -e cpu-clock --format summary --duration 0.5 -p %d",
		      start("./waits reasons")),
		"\nWAITING(.*\n)+By reason: (.*\n)+\nRUNNING  cpu-clock");
}

static void make_zoo(void)
{
	make_store(
		"store", MADE_EPOCH, MINUTE, 5 * SECOND,
		(struct made_load){ .steady_cores = 1, .spike_cores = 3, .has_every_kind = true });
}

static void test_a_store_and_a_snapshot_give_their_own_host(void **state)
{
	need_stores();
	make_zoo();
	shell("$HEATTOP -i store -o zoo.heat");
	assert_matches(
		shell("LC_ALL=C TZ=JST-9 $HEATTOP -i zoo.heat --format summary"),
		"Host: made-up   Time: 2026-03-01 09:00:00 JST \\(\\+0900\\)\n(.*\n)+"
		"By process: (.*\n)+.* 3.00  spike .*\n.*< main\n(.*\n)+WAITING(.*\n)+.* lock in ");
	assert_matches(shell("$HEATTOP -i store --format json"), "\"host\": \"made-up\"");
}

static void test_the_screen_saves_a_summary_and_names_its_filters(void **state)
{
	skip_without("tmux");
	need_stores();
	make_zoo();
	screen_open(80, 24, "TZ=UTC $HEATTOP -i store");
	shows("spike", NULL);
	press("P");
	shows("has 40 lines.*\nSave as \\(\\.summary .*\\.svg .*: heattop-.*summary\\.txt", NULL);
	press("Enter");
	shows("Saved heattop-.*\\.summary\\.txt\\.", NULL);
	assert_matches(shell("cat heattop-*.summary.txt"),
		       "^heattop summary of store(.*\n)+WAITING");

	press("p / steady Enter P C-u a.summary Enter P C-u a.txt Enter P C-u a.svg Enter");
	press("P C-u a.json Enter");
	await("test -s a.summary -a -s a.txt -a -s a.svg -a -s a.json");
	assert_matches(shell("cat a.summary"),
		       "\nFilter: Process \"app \\(100\\)\"; Search \"steady\"\n(.*\n)+"
		       "Matched anywhere in the stack: 1.00 cores");
	assert_matches(
		shell("cat a.txt"),
		"^# heattop .* UTC\n.*\n# Filter: Process \"app \\(100\\)\"; Search \"steady\"");
	assert_matches(shell("cat a.svg"), "Filter: Process (.*\n)+.*<title>steady");
	assert_lacks(shell("cat a.svg"), "spike");
	assert_matches(shell("cat a.json"), "\"by\": \"tgid\", \"values\": \\[\"app \\(100\\)\"");
	press("P C-u a.folded Enter");
	shows("Saved a.folded. It is filtered", NULL);

	press("P C-u last.summary Enter q");
	shows("status=0", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_summaries_of_a_command_and_of_its_recording),
		TEST(test_with_waits_it_has_both),
		TEST(test_a_store_and_a_snapshot_give_their_own_host),
		TEST(test_the_screen_saves_a_summary_and_names_its_filters),
	};

	return RUN_TESTS(tests);
}
