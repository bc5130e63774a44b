/* The screen on stores and snapshots, at 80x24. Its times are those of March 2026 in UTC. */
#include "tests/support/made_store.h"
#include "tests/support/screen.h"

#define need_stores_on_screen()       \
	do {                          \
		skip_without("tmux"); \
		need_stores();        \
	} while (0)

#define MONDAY (MADE_EPOCH + DAY) /* the 2nd */
#define TUESDAY (MADE_EPOCH + 2 * DAY)
#define SPIKE (TUESDAY + 3 * HOUR + 12 * MINUTE)
#define SLICE (5 * SECOND)

static const struct made_load calm = { .steady_cores = 1 },
			      spike = { .steady_cores = 1, .spike_cores = 3 };

static void record(struct made_store *store, uint64_t from, uint64_t to, uint64_t tick,
		   struct made_load load)
{
	assert_true(made_store_record(store, from, to - from, tick, load));
}

/* From Monday to Tuesday noon, without Monday afternoon. Only the night has short slices. */
static void open_two_days(const char *environment, const char *options)
{
	struct store_settings settings = { "store", DEFAULT_KEEP, DEFAULT_KEEP_SIZE };
	uint64_t night = TUESDAY + 3 * HOUR;
	struct made_store store;

	assert_true(made_store_open(&store, &settings, MONDAY));
	record(&store, MONDAY, MONDAY + 3 * HOUR, HOUR, calm);
	record(&store, night - DAY, night - DAY + 20 * MINUTE, MINUTE, calm);
	record(&store, night - DAY + 20 * MINUTE, MONDAY + 12 * HOUR, HOUR, calm);
	record(&store, MONDAY + 18 * HOUR, night, HOUR, calm);
	record(&store, night, SPIKE - MINUTE, MINUTE, calm);
	record(&store, SPIKE - MINUTE, SPIKE, SLICE, calm);
	record(&store, SPIKE, SPIKE + MINUTE, SLICE, spike);
	record(&store, SPIKE + MINUTE, SPIKE + 2 * MINUTE, SLICE, calm);
	record(&store, SPIKE + 2 * MINUTE, TUESDAY + 12 * HOUR - MINUTE, HOUR, calm);
	record(&store, TUESDAY + 12 * HOUR - MINUTE, TUESDAY + 12 * HOUR, SLICE, calm);
	assert_true(made_store_close(&store));
	screen_open(80, 24, "TZ=UTC %s $HEATTOP -i store %s", environment, options);
}

static void test_the_nights_spike_is_found_compared_and_saved(void **state)
{
	need_stores_on_screen();
	open_two_days("", "");
	shows("2026-03-03 11:59:00-12:00:00  store, stopped\n(.*\n)*.*written nothing since", NULL);
	press("/ spike Enter");
	shows("/spike", "steady");
	press("S");
	shows("1 of 1: spike at 2026-03-03 03:12:00 for 60.0 s: 3.00 cores, usually 0.00", NULL);
	press("b");
	shows("against 2026-03-02 03:12:00-03:13:00\n.*\n +\\+3.00 +0.00 .*spike", NULL);
	press("'>'");
	shows("03:13:00-03:14:00(.*\n)*.*against 2026-03-02 03:13:00-03:14:00", NULL);
	press("B '<'");
	shows("03:12:00-03:13:00(.*\n)*.*against 2026-03-03 03:13:00-03:14:00", NULL);
	press("P");
	shows("\\.heat\\): heattop-.*txt", NULL);
	press("C-u night.heat Enter");
	shows("Saved night.heat. A snapshot has the whole window", NULL);
	press("q");
	shows("status=0", NULL);
	press("'TZ=UTC $HEATTOP -i night.heat' Enter");
	shows("03:12:00-03:13:00  snapshot\n(.*\n)*.*spike\n.*steady", NULL);
	press("b");
	shows("Nothing was recorded a day earlier, so this window is the baseline", NULL);
	press("z");
	shows("A snapshot does not grow", NULL);
	press("w");
	shows("No waits were recorded", NULL);
}

static void test_gaps_are_shown_and_crossed_in_ascii(void **state)
{
	need_stores_on_screen();
	open_two_days("LC_ALL=C NO_COLOR=1 TERM=xterm", "--from '2026-03-02 15:00'");
	shows("not recorded.*\n(.*\n)*This is a gap, 2026-03-02 12:00:00-18:00:00", NULL);
	press("]");
	shows("2026-03-02 18:00:00-19:00:00", NULL);
	press("0");
	shows("^1 h/col +\\.{12}/{6}\\[\\.\\]\\.{8}@\\.{8}\n2026-03-02 \\|Mon 2 +\\|12:00 +\\|Tue 3",
	      NULL);
	click(25, 2);
	shows("That is in a gap", NULL);
	click(13, 3);
	shows("2026-03-02 02:00:00-03:00:00", NULL);
	press("-l $'\\e[<0;32;3M\\e[<0;34;3m'");
	shows("2026-03-02 18:00:00-21:00:00", NULL);
	press("@ 'mon 13:00' Enter");
	shows("nothing was recorded 2026-03-02 12:00:00-18:00:00.\n"
	      "There is 2026-03-02 00:00:00 to 2026-03-03 12:00:00",
	      NULL);
	press("@ 2026-02-01 Enter");
	shows("Nothing then. There is 2026-03-02 00:00:00 to ", NULL);
	press("@ 'mon 11:20 to 20:00' Enter");
	shows("11:20:00-20:00:00.*\n1.00 cores .* gap of 6.0 h", NULL);
	press("@ '03:12 to 03:13' Enter 0");
	shows("^5 s/col .*\\[@{12}\\]", NULL);
	press("-- - -");
	shows("^1 min/col .*\\[@\\].*\n.*\\|03:10", NULL);
	press("=");
	shows("^20 s/col .*\\[@{3}\\]", NULL);
}

static void test_a_store_is_followed_from_before_its_first_slice(void **state)
{
	need_stores_on_screen();
	struct store_settings settings = { "store", DEFAULT_KEEP, DEFAULT_KEEP_SIZE };
	/* It is ahead of the clock, so that the recorder never seems to have stopped. */
	uint64_t now = clock_read(CLOCK_REALTIME) / SLICE * SLICE + MINUTE;
	struct made_store store;

	assert_true(made_store_open(&store, &settings, now - MINUTE));
	screen_open(80, 24, "$HEATTOP -i store");
	shows("store, following\n(.*\n)*The recorder has written nothing yet", NULL);
	press("[ '}' '<' - = 0 0 S b B f l w 6 Left 1 @ now Enter");
	record(&store, now - MINUTE, now, SLICE, calm);
	shows("store, following\n1.00 cores .* in 60 s(.*\n)*.*steady", NULL);
	press("f");
	shows("store, frozen", NULL);
	record(&store, now, now + SLICE, SLICE, spike);
	shows("\\]█\n(.*\n)*.*steady", "spike");
	press("l");
	shows("store, following\n(.*\n)*.*spike", NULL);
	assert_true(made_store_close(&store));
}

static void test_a_snapshot_of_a_live_run_has_its_lines(void **state)
{
	need_stores_on_screen();
	need_sampling();
	build("shares", "shares", "-g");
	screen_open(80, 24, "$HEATTOP -p %d", start("./shares"));
	shows("1 s/col\n(.*\n)*.*half", NULL);
	press("P C-u run.heat Enter");
	shows("Saved run.heat.$", NULL);
	assert_matches(shell("$HEATTOP -i run.heat --format text --sort srcline"), "work.h:[0-9]+");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_nights_spike_is_found_compared_and_saved),
		TEST(test_gaps_are_shown_and_crossed_in_ascii),
		TEST(test_a_store_is_followed_from_before_its_first_slice),
		TEST(test_a_snapshot_of_a_live_run_has_its_lines),
	};

	return RUN_TESTS(tests);
}
