/* What a store keeps and gives back, within which bounds, and whatever the clock does. */
#include "store/directory.h"
#include "tests/support/stores.h"

#include <math.h>

#define T0 MADE_EPOCH
#define SERVER ((struct made_load){ .steady_cores = 0.5, .idle_cores = 4, .server_cores = 8 })

static uint64_t bytes_in_store(void)
{
	CLEANUP(string_vec_free) string_vec paths = { 0 };
	uint64_t bytes = 0;

	store_list_files("store", &paths);
	vec_foreach(path, &paths)
		bytes += store_file_state(*path).bytes;
	return bytes;
}

/* The load is `has_every_kind`, for 10 s from T0. */
static void assert_every_kind(const char *path)
{
	json_t *json = stored_report("%s -s cmdline,cgroup,tgid,dso,symbol,srcline,language", path);

	assert_between(number_in(json, "time"), to_seconds(T0), to_seconds(T0));
	assert_between(number_in(json, "lost"), 6, 6);
	assert_between(
		share(json, "pid=200;.*cgroup=zoo.service;.*cmdline=/usr/bin/zoo --made-up;"), 99,
		101);
	assert_between(
		share(json, "dso=zoo;symbol=feed\\(int\\);.*/src/chew.h:5;.*language=native"), 33,
		34);
	assert_between(
		share(json, "dso=\\[python];symbol=Keeper.count;.*/srv/zoo.py:7;.*language=python"),
		33, 34);
	assert_between(share(json, "dso=\\[jit];symbol=graze;.*language=javascript"), 33, 34);
	assert_matches(notices_of(json), "Throttled 50% .* in the cgroup /zoo");
	assert_matches(shell("$HEATTOP -i %s --format folded", path),
		       "zoo;feed\\(int\\);chew_\\[i];Keeper.count_\\[j] 490\n");
	assert_matches(shell("$HEATTOP -i %s --annotate feed", path), "100.00% +chew.h:5");

	json = stored_report("%s --off-cpu -s reason,resource,waker", path);
	assert_between(
		share(json,
		      "samples=4;period=5000000000;.*reason=lock;resource=gates\\+0x80;waker=app;.*waker_symbol=steady"),
		100, 100);
	assert_between(sum_of_rows(json, "longest"), 0.268, 0.269);
}

static void test_every_kind_of_frame_and_wait_comes_back(void **state)
{
	make_store("store", T0, 10 * SECOND, STORE_TICK,
		   (struct made_load){ .has_every_kind = true });
	assert_every_kind("store");
	shell("$HEATTOP -i store -o a.heat && $HEATTOP -i a.heat -o b.heat.gz && cp store/*.heat c.heat && rm -r store");
	assert_every_kind("b.heat.gz");
	assert_between(stored_seconds("c.heat", NULL), 30, 30);
	assert_string_equal(shell("stat -c %%a a.heat"), "600\n");
}

static void test_a_store_of_version_1_opens(void **state)
{
	struct made_store store;

	shell("mkdir -m 700 store && sqlite3 store/000001-20260301T000000Z.heat <$PROGRAMS/../stores/version1.sql");
	assert_every_kind("store");
	begin_recorder(&store, T0 + 2 * DAY, 0, 0);
	record_load(&store, T0 + 2 * DAY, STORE_TICK, STORE_TICK, STEADY);
	end_recorder(&store);
	assert_every_kind("store --to '2026-03-01 01:00'");
}

static void test_a_newer_version_is_refused(void **state)
{
	struct store_settings settings = { "store", DEFAULT_KEEP, DEFAULT_KEEP_SIZE };
	struct made_store store;

	make_store("store", T0, STORE_TICK, STORE_TICK, STEADY);
	const char *sum = shell(
		"sqlite3 store/*.heat 'PRAGMA user_version = 2; ALTER TABLE parts RENAME TO more' && cksum store/*");

	assert_matches(attempt("$HEATTOP -i store").err, "format of a newer heattop");
	assert_matches(attempt("$HEATTOP -i store/*.heat").err, "format of a newer heattop");
	assert_false(made_store_open(&store, &settings, T0 + YEAR));
	assert_matches(store.error.message, "format of a newer heattop");
	assert_string_equal(shell("cksum store/*"), sum);
}

static struct result *ask_by(const char *path, struct sort_keys keys)
{
	struct viewer viewer;

	viewer_open(&viewer, path);
	struct result *result = viewer_ask(
		&viewer, (struct query){ .keys = keys, .totals = true, .order = ORDER_BY_TOTAL });

	viewer_close(&viewer);
	return result;
}

static const struct row *row_like(const struct result *result, const struct row *other)
{
	vec_foreach(row, &result->rows)
		if (row->id == other->id)
			return row;
	give_up("a row is missing");
}

/* The generator draws the same samples both times. A small store gives a slice little room. */
static void test_thinning_keeps_totals_exact_and_shares_fair(void **state)
{
	struct made_store store;

	begin_recorder(&store, T0, HOUR, 0);
	record_load(&store, T0, 30 * SECOND, STORE_TICK, SERVER);
	end_recorder(&store);
	shell("mv store whole");
	begin_recorder(&store, T0, 0, 2 * MIB);
	record_load(&store, T0, 30 * SECOND, STORE_TICK, SERVER);
	end_recorder(&store);

	auto_result struct result *whole = ask_by("whole", FUNCTION_KEYS),
				  *thin = ask_by("store", FUNCTION_KEYS);
	auto_result struct result *processes =
		ask_by("whole", (struct sort_keys){ { KEY_COMM }, 1 });
	auto_result struct result *thin_processes =
		ask_by("store", (struct sort_keys){ { KEY_COMM }, 1 });

	assert_true(thin->window.thinned && !whole->window.thinned);
	assert_int_equal(thin->window.all.weight, whole->window.all.weight);
	assert_int_equal(thin->window.all.samples, whole->window.all.samples);
	assert_int_equal(thin->window.idle.weight, 120 * SECOND);
	vec_foreach(row, &processes->rows)
		assert_int_equal(row_like(thin_processes, row)->self.weight, row->self.weight);
	for (size_t i = 0; i < 100; i++) {
		const struct amount *drawn = &row_like(thin, &whole->rows.items[i])->total;

		assert_between(
			fabs((double)drawn->weight - (double)whole->rows.items[i].total.weight), 0,
			4 * sqrt(drawn->variance));
	}
}

static void test_a_draw_is_not_taken_for_a_threads_time(void **state)
{
	struct made_store store;
	struct viewer viewer;

	begin_recorder(&store, T0, 0, LEAST_KEEP_SIZE);
	record_load(&store, T0, 10 * SECOND, STORE_TICK,
		    (struct made_load){ 1, .server_cores = 8 });
	end_recorder(&store);
	viewer_open(&viewer, "store");
	auto_result struct result *result =
		viewer_ask(&viewer, (struct query){ .lane_columns = 2 });

	assert_between(result->lanes.all.count, 20, 300);
	vec_foreach(lane, &result->lanes.all)
		if (text_equal(lane->facts.comm, "app") || text_equal(lane->facts.comm, "java"))
			assert_int_equal(lane->cells[1].fill,
					 lane->facts.pid == 100 ? LANE_MOSTLY : LANE_UNKNOWN);
	viewer_close(&viewer);
}

/* Its savings are an hour's allowance. */
static void test_a_busy_machine_stays_within_the_allowance(void **state)
{
	struct made_load load = { .server_cores = 12, .most_samples = 1500 };

	make_store("store", T0, HOUR, MINUTE, load);
	assert_between(bytes_in_store(), 50e6 / 24, 2 * 50e6 / 24);
}

static void test_the_size_is_bounded_while_a_viewer_is_open(void **state)
{
	struct made_load load = { .server_cores = 1 };
	struct made_store store;
	struct viewer viewer;

	begin_recorder(&store, T0, 0, LEAST_KEEP_SIZE);
	viewer_open(&viewer, "store");
	for (uint64_t at = 0; at < 10 * MINUTE; at += STORE_TICK) {
		record_load(&store, T0 + at, STORE_TICK, STORE_TICK, load);
		assert_between(bytes_in_store(), 1, LEAST_KEEP_SIZE);
		auto_result struct result *result =
			viewer_ask(&viewer, (struct query){ .window = { at, FOREVER } });

		assert_true(span_equal(result->window.span, (struct span){ at, at + STORE_TICK }));
	}
	assert_lacks(shell("ls -l /proc/%d/fd", getpid()), "heat.*deleted");
	auto_result struct result *result = viewer_ask(&viewer, (struct query){ 0 });

	assert_between(result->window.span.from, MINUTE, 10 * MINUTE - 3 * STORE_TICK);
	assert_int_equal(result->window.unrecorded, 0);
	viewer_close(&viewer);
	end_recorder(&store);
}

static void test_nothing_gets_older_than_it_may(void **state)
{
	struct made_store store;
	struct viewer viewer;

	begin_recorder(&store, T0, 2 * HOUR, 0);
	viewer_open(&viewer, "store");
	for (uint64_t end = 5 * MINUTE; end <= 5 * HOUR; end += 5 * MINUTE) {
		record_load(&store, T0 + end - 5 * MINUTE, 5 * MINUTE, 5 * MINUTE, STEADY);
		auto_result struct result *result = viewer_ask(&viewer, (struct query){ 0 });

		assert_between(end - result->window.span.from, MIN(end, 105 * MINUTE), 2 * HOUR);
	}
	viewer_close(&viewer);
	end_recorder(&store);
	assert_between(atoi(shell("ls store | wc -l")), 2, 3);
	begin_recorder(&store, T0 + DAY, 2 * HOUR, 0);
	end_recorder(&store);
	assert_string_equal(shell("ls store"), "");
}

static void test_slices_become_minutes_after_a_day(void **state)
{
	struct made_store store;
	struct viewer viewer;

	begin_recorder(&store, T0, 0, 0);
	record_load(&store, T0, 90 * SECOND, STORE_TICK, STEADY);
	record_load(&store, T0 + 90 * SECOND, 30 * SECOND, STORE_TICK, SPIKING);
	viewer_open(&viewer, "store");
	for (int late = 0; late < 2; late++) {
		record_load(&store, T0 + DAY + (uint64_t)late * HOUR, STORE_TICK, STORE_TICK,
			    STEADY);
		auto_result struct result *result = viewer_ask(
			&viewer, (struct query){ .window = { MINUTE, HOUR }, .timeline = true });

		assert_int_equal(result->timeline.count, late ? 2 + 2 : 24 + 1);
		assert_int_equal(result->timeline.items[1].amount.weight,
				 late ? 150 * SECOND : STORE_TICK);
		assert_int_equal(result->window.all.weight, 150 * SECOND);
		assert_int_equal(result->rows.items->self.weight, 90 * SECOND);
	}
	viewer_close(&viewer);
	end_recorder(&store);
}

/* After a reboot the same ids are other tasks. */
static void test_a_reboot_is_a_gap(void **state)
{
	make_store("store", T0, MINUTE, STORE_TICK, STEADY);
	make_store("store", T0 + 3 * MINUTE, MINUTE, STORE_TICK, STEADY);
	json_t *json = stored_report("store -s tid");

	assert_matches(notices_of(json), "Nothing was recorded for 50% of this time");
	assert_int_equal(json_array_size(json_object_get(json, "rows")), 2);
	assert_between(sum_of_rows(json, "cores"), 0.999, 1.001);
	assert_matches(notices_of(stored_report("store --from '2026-03-01 00:01:30' --to 00:02")),
		       "Nothing was recorded at that time");
	assert_matches(
		attempt("TZ=UTC $HEATTOP -i store --from '2026-03-02 03:12'").err,
		"store has nothing at .*; it goes from 2026-03-01 00:00:00 to 2026-03-01 00:04:00");
}

static void test_a_suspend_is_a_gap_and_ages_the_store(void **state)
{
	struct made_store store;

	begin_recorder(&store, T0, DAY, 0);
	record_load(&store, T0, MINUTE, STORE_TICK, SPIKING);
	record_load(&store, T0 + 8 * HOUR, MINUTE, STORE_TICK, STEADY);
	assert_between(sum_of_rows(stored_report("store"), "cores"), 2.499, 2.501);
	assert_between(share(stored_report("store --from 08:00"), "steady"), 100, 100);
	record_load(&store, T0 + 25 * HOUR, STORE_TICK, STORE_TICK, STEADY);
	end_recorder(&store);
	assert_between(stored_seconds("store", NULL), 65, 65);
}

static void test_a_step_of_the_clock_loses_nothing(void **state)
{
	struct made_store store;

	begin_recorder(&store, T0, 0, 0);
	record_load(&store, T0, 2 * MINUTE, STORE_TICK, STEADY);
	store.clock_error = -(int64_t)MINUTE;
	record_load(&store, T0 + MINUTE, 2 * MINUTE, STORE_TICK, SPIKING);
	json_t *json = stored_report("store");

	assert_between(number_in(json, "seconds"), 240, 240);
	assert_between(share(stored_report("store --to '2026-03-01 00:00:30'"), "steady"), 100,
		       100);
	assert_between(share(stored_report("store --from '2026-03-01 00:02'"), "spike"), 75, 75);

	store.clock_error += (int64_t)YEAR;
	record_load(&store, T0 + YEAR + 3 * MINUTE, MINUTE, STORE_TICK, STEADY);
	end_recorder(&store);
	assert_between(stored_seconds("store", NULL), 660, 660);
}

/* As after a boot without a hardware clock. */
static void test_a_clock_that_was_behind_hides_nothing(void **state)
{
	make_store("store", T0, HOUR, 5 * MINUTE, SPIKING);
	for (uint64_t boot = 0; boot < 4; boot++) {
		make_store("store", 400 * DAY, MINUTE, MINUTE, STEADY);
		make_store("store", T0 + (2 + boot) * HOUR, MINUTE, MINUTE, STEADY);
	}
	assert_between(share(stored_report("store --from '2026-03-01 00:10' --to 00:20"), "spike"),
		       75, 75);
	assert_between(number_in(stored_report("store --from '2026-03-01 05:00'"), "seconds"), 60,
		       60);
	assert_between(number_in(stored_report("store"), "seconds"), 5 * 3600, 5 * 3600 + 300);
}

/* In Berlin, 02:00 to 03:00 comes twice on 2026-10-25: from 00:00 and from 01:00 UTC. */
static void test_a_change_of_daylight_time(void **state)
{
	const uint64_t midnight = T0 + 238 * DAY;
	const char *run = "TZ=CET-1CEST,M3.5.0,M10.5.0/3 $HEATTOP -i store --format json";

	make_store("store", midnight, HOUR, 5 * MINUTE, STEADY);
	make_store("store", midnight + HOUR, HOUR, 5 * MINUTE, SPIKING);
	assert_between(number_in(stored_report("store"), "seconds"), 7200, 7200);
	assert_matches(attempt("%s --from '2026-10-25 02:30'", run).err, "twice; add CEST or CET");
	assert_between(
		share(parse_report(shell("%s --from '02:30 +02:00' --to '02:50 +02:00'", run)),
		      "steady"),
		100, 100);
	assert_between(share(parse_report(shell("%s --from '02:30 +01:00'", run)), "spike"), 75,
		       75);
}

/* A long window reads summaries, and its ends are still those that were asked for. */
static void test_a_quick_query_has_exact_totals(void **state)
{
	struct made_load load = { .steady_cores = 1, .server_cores = 0.3 };
	struct query query = { .window = { 3 * MINUTE, 37 * MINUTE }, .timeline = true };
	struct made_store store;
	struct viewer viewer;

	begin_recorder(&store, T0, HOUR * 2, 0);
	record_load(&store, T0, 40 * MINUTE, MINUTE, load);
	end_recorder(&store);
	viewer_open(&viewer, "store");
	auto_result struct result *whole = viewer_ask(&viewer, query);

	query.quick = true;
	auto_result struct result *quick = viewer_ask(&viewer, query);

	assert_true(quick->window.thinned && !whole->window.thinned);
	assert_true(span_equal(quick->window.span, query.window));
	assert_int_equal(quick->window.all.weight, whole->window.all.weight);
	assert_int_equal(quick->rows.items->self.weight, 34 * MINUTE);

	filter_require(&query.filter, KEY_COMM, (struct key_value){ "app" });
	query.timeline_span = (struct span){ 0, 20 * MINUTE };
	auto_result struct result *filtered = viewer_ask(&viewer, query);

	assert_int_equal(filtered->timeline.count, 40);
	assert_int_equal(filtered->timeline.items[19].amount.weight, MINUTE);
	assert_int_equal(filtered->timeline.items[20].amount.weight, 0);
	viewer_close(&viewer);
}

/* With so little memory, it drops its blocks and their names again and again. */
static void test_a_viewer_that_follows_for_long_gives_the_same_rows(void **state)
{
	struct viewer viewer;

	make_store("store", T0, 2 * MINUTE, STORE_TICK,
		   (struct made_load){ 1, .server_cores = 0.2 });
	viewer_open_within(&viewer, "store", 64 * KIB);
	for (uint64_t at = 0; at < 2 * MINUTE; at += STORE_TICK) {
		auto_result struct result *result =
			viewer_ask(&viewer, (struct query){ .window = { at, at + STORE_TICK } });

		assert_string_equal(result->rows.items->facts.symbol, "steady");
		assert_int_equal(result->rows.items->self.weight, STORE_TICK);
	}
	viewer_close(&viewer);
}

static void test_ranges_and_snapshots_are_compared(void **state)
{
	make_store("store", T0, MINUTE, STORE_TICK, STEADY);
	make_store("store", T0 + DAY, MINUTE, STORE_TICK, SPIKING);
	shell("TZ=UTC $HEATTOP -i store --to '2026-03-01 12:00' -o calm.heat");
	const char *expected = "\\+3.00 +0.00 +75.00% +3.00 .* spike";

	assert_matches(shell("TZ=UTC $HEATTOP -i store --baseline-to '2026-03-01 12:00'"),
		       expected);
	assert_matches(shell("TZ=UTC $HEATTOP -i store --from 2026-03-02 --baseline calm.heat"),
		       expected);
	assert_matches(shell("$HEATTOP --past --store store -p 100 --lanes"), "app \\(100\\) +\\|");
	assert_between(number_in(stored_report("store -p 101"), "samples"), 0, 0);
}

static void test_reports_fit_long_slices_and_gaps(void **state)
{
	make_store("store", T0, 2 * MINUTE, MINUTE, STEADY);
	make_store("store", T0 + 10 * DAY, MINUTE, MINUTE, STEADY);
	json_t *json = stored_report("store --from '2026-03-01 00:01:00' --to 00:01:20");

	assert_between(number_in(json, "seconds"), 60, 60);
	assert_matches(notices_of(json), "Nothing finer is kept");
	assert_string_equal(shell("$HEATTOP -i store --every 20 --format folded | uniq -c | xargs"),
			    "3 app;main;steady 2940\n");
	assert_matches(
		attempt("TZ=UTC $HEATTOP -i store --from 2026-03-02 --to 2026-03-03 -o a.heat").err,
		"no snapshot is written");
	shell("test ! -e a.heat");
	assert_matches(attempt("$HEATTOP -i store -p app").err, "by name with --comms");
}

/* The recorder may have stored the first, so it must not become part of another. */
static void test_aligned_slices_are_never_merged(void **state)
{
	CLEANUP(profile_deinit) struct profile profile;

	profile_init(&profile,
		     &(struct profile_settings){ .tick = STORE_TICK, .fine_for = FOREVER });
	profile_align(&profile, T0 + 4 * SECOND);
	profile_advance(&profile, 3 * SECOND);
	profile_cut(&profile);
	assert_int_equal(profile.slices.count, 2);
	assert_int_equal(profile.slices.items->span.to, SECOND);
}

static void test_only_its_group_may_read_a_store(void **state)
{
	struct store_settings settings = { "store", DEFAULT_KEEP, DEFAULT_KEEP_SIZE, true, 65534 };
	const char *look = AS_NOBODY "./heattop -i store --stdio";
	struct made_store store;

	skip_unless(geteuid() == 0, "it needs root");
	shell("cp $HEATTOP heattop");
	make_store("store", T0, STORE_TICK, STORE_TICK, STEADY);
	assert_matches(attempt("%s", look).err, "Permission denied.*--store-group");
	assert_true(made_store_open(&store, &settings, T0));
	record_load(&store, T0 + STORE_TICK, STORE_TICK, STORE_TICK, SPIKING);
	assert_matches(shell("%s", look), "60.00%.* spike");
	shell("cp -a store crashed");
	assert_matches(shell("%s -i crashed", look), "60.00%.* spike");
	end_recorder(&store);
	make_store("store", T0 + MINUTE, STORE_TICK, STORE_TICK, STEADY);
	assert_matches(attempt("%s", look).err, "Permission denied");

	shell("chmod 777 store");
	assert_false(made_store_open(&store, &settings, T0));
	assert_matches(store.error.message, "other users may write");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(test_every_kind_of_frame_and_wait_comes_back),
		STORE_TEST(test_a_store_of_version_1_opens),
		STORE_TEST(test_a_newer_version_is_refused),
		STORE_TEST(test_thinning_keeps_totals_exact_and_shares_fair),
		STORE_TEST(test_a_draw_is_not_taken_for_a_threads_time),
		STORE_TEST(test_a_busy_machine_stays_within_the_allowance),
		STORE_TEST(test_the_size_is_bounded_while_a_viewer_is_open),
		STORE_TEST(test_nothing_gets_older_than_it_may),
		STORE_TEST(test_slices_become_minutes_after_a_day),
		STORE_TEST(test_a_reboot_is_a_gap),
		STORE_TEST(test_a_suspend_is_a_gap_and_ages_the_store),
		STORE_TEST(test_a_step_of_the_clock_loses_nothing),
		STORE_TEST(test_a_clock_that_was_behind_hides_nothing),
		STORE_TEST(test_reports_fit_long_slices_and_gaps),
		STORE_TEST(test_a_change_of_daylight_time),
		STORE_TEST(test_a_quick_query_has_exact_totals),
		STORE_TEST(test_a_viewer_that_follows_for_long_gives_the_same_rows),
		STORE_TEST(test_ranges_and_snapshots_are_compared),
		STORE_TEST(test_aligned_slices_are_never_merged),
		STORE_TEST(test_only_its_group_may_read_a_store),
	};

	return RUN_TESTS(tests);
}
