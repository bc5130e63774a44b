/* How waits are counted, from switches and from the tracer's reports, on a made-up clock. */
#include "tests/support/world.h"

#include "api/wait_keys.h"

#include <inttypes.h>

#define MS MILLISECOND

enum {
	TID = 10
};

static struct world *watched_world(enum wait_watch kind)
{
	struct profile_settings history = usual_history();

	history.intervals_for = FOREVER;
	struct world *world = world_create(history);

	world_watch(world, kind);
	return world;
}

static struct result *query_waits(struct world *world, struct span window)
{
	return world_query(
		world,
		(struct query){ .measure = MEASURE_WAITS, .window = window, .totals = true });
}

static struct amount waited_in(struct world *world, const char *symbol, struct span window)
{
	auto_result struct result *result = query_waits(world, window);
	const struct row *row = find_row(result, symbol, 0);

	return row ? row->total : (struct amount){ 0 };
}

static uint64_t time_in(struct world *world, const char *symbol)
{
	return waited_in(world, symbol, (struct span){ 0 }).weight;
}

/* Each row as "reason/resource/symbol count×milliseconds(longest) ". */
static const char *rows_for(struct world *world, struct query query)
{
	struct buffer text = { 0 };

	query.measure = MEASURE_WAITS;
	query.keys = (struct sort_keys){ { KEY_REASON, KEY_RESOURCE, KEY_SYMBOL }, 3 };
	auto_result struct result *result = world_query(world, query);

	buffer_add(&text, "");
	vec_foreach(row, &result->rows)
		buffer_printf(&text, "%s/%s/%s %" PRIu64 "x%.0f(%.0f) ",
			      wait_reason_name(row->facts.reason), row->facts.resource,
			      row->facts.symbol, row->self.samples,
			      1000 * to_seconds(row->self.weight),
			      1000 * to_seconds(row->stretches.longest));
	return keep(buffer_take(&text));
}

static const char *rows(struct world *world)
{
	return rows_for(world, (struct query){ 0 });
}

static const char *notices_in(struct world *world, struct span window)
{
	auto_result struct result *result = query_waits(world, window);
	struct buffer text = { 0 };

	buffer_add(&text, "");
	vec_foreach(notice, &result->notices)
		buffer_printf(&text, "%s\n", *notice);
	return keep(buffer_take(&text));
}

/* With a period of 0 it has no stack. */
static void wait_in(struct world *world, unsigned function, uint64_t period, uint64_t length,
		    bool preempted)
{
	if (period)
		world_sample(
			world,
			&(struct made_sample){
				TID, TID, 0, 0, period, 1, { function }, .begins_wait = true });
	world_switch(world, TID, true, preempted);
	if (length == FOREVER)
		return;
	world->time += length;
	world_switch(world, TID, false, false);
}

static void test_waits_are_weighed_by_time_and_split_between_slices(void **state)
{
	struct world *world = watched_world(WATCH_BPF_FORBIDDEN);

	wait_in(world, 1, 1, 2500 * MS, false);
	wait_in(world, 2, 1, 100 * MS, true);
	wait_in(world, 3, 1, FOREVER, false);
	world_advance(world, 4250 * MS);
	assert_int_equal(time_in(world, "f1"), 2500 * MS);
	assert_int_equal(waited_in(world, "f1", (struct span){ SECOND, 2 * SECOND }).weight,
			 SECOND);
	assert_int_equal(time_in(world, "[preempted]"), 100 * MS);
	assert_int_equal(time_in(world, "f3"), 1650 * MS);
	world_exit(world, TID, TID);
	world_advance(world, 9 * SECOND);
	assert_int_equal(time_in(world, "f3"), 1650 * MS);
	world_destroy(world);
}

static void test_with_few_stacks_the_total_is_exact_and_a_long_wait_borrows_none(void **state)
{
	struct world *world = watched_world(WATCH_BPF_FORBIDDEN);

	for (int i = 0; i < 9000; i++)
		wait_in(world, 1 + i % 2, i % 7 ? 0 : 7,
			i % 2 ? 30 * MICROSECOND : 10 * MICROSECOND, false);
	wait_in(world, 0, 0, 500 * MS, false);
	world_advance(world, SECOND);
	assert_between(time_in(world, "f1"), 44e6, 45e6);
	assert_between(time_in(world, "f2"), 134e6, 135e6);
	assert_int_equal(time_in(world, "f1") + time_in(world, "f2") +
				 time_in(world, "[stack not sampled]"),
			 680 * MS);
	assert_matches(notices_in(world, (struct span){ 0 }),
		       "stack of another wait(.|\n)*74% .* not taken");
	world_destroy(world);
}

static void lose_until(struct world *world, uint64_t time)
{
	world_take(world, (struct record){ RECORD_WATCH, .watch.lost_until = time });
}

static void test_after_a_loss_no_wait_is_invented(void **state)
{
	struct world *world = watched_world(WATCH_BPF_FORBIDDEN);

	wait_in(world, 1, 1, FOREVER, false);
	world_advance(world, 2 * SECOND);
	lose_until(world, 5 * SECOND);
	world_advance(world, 4 * SECOND);
	wait_in(world, 2, 1, FOREVER, false);
	world_advance(world, 6 * SECOND);
	wait_in(world, 3, 1, SECOND, false);
	world_advance(world, 8 * SECOND);
	assert_string_equal(rows(world), "other//f1 1x2000(2000) other//f3 1x1000(1000) ");
	assert_matches(notices_in(world, (struct span){ 0 }), "For 3.000 s .* unknown");
	assert_lacks(notices_in(world, (struct span){ 6 * SECOND, 8 * SECOND }), "unknown");
	world_destroy(world);
}

static void test_a_wait_that_is_taken_back_leaves_no_length_behind(void **state)
{
	struct world *world = watched_world(WATCH_BPF_FORBIDDEN);

	wait_in(world, 1, 1, 10 * MS, false);
	wait_in(world, 1, 1, FOREVER, false);
	world_advance(world, 900 * MS);
	assert_string_equal(rows(world), "other//f1 2x900(890) ");
	wait_in(world, 1, 1, 20 * MS, false);
	world_advance(world, 950 * MS);
	assert_string_equal(rows(world), "other//f1 2x30(20) ");
	world_destroy(world);
}

static void test_a_window_from_before_the_watch_says_so(void **state)
{
	struct world *world = watched_world(WATCH_NONE);

	world_advance(world, 3 * SECOND);
	world_watch(world, WATCH_TRACED);
	world_advance(world, 4 * SECOND);
	assert_matches(notices_in(world, (struct span){ 0, 2 * SECOND }),
		       "not watched at that time");
	assert_matches(notices_in(world, (struct span){ 0 }), "not watched for 3.0 s");
	assert_lacks(notices_in(world, (struct span){ 3 * SECOND, 4 * SECOND }), "not watched");
	world_destroy(world);
}

static struct made_wait lock_wait(unsigned function, uint64_t from, uint64_t to, const char *lock)
{
	return (struct made_wait){
		TID,
		function,
		{ .span = { from, to }, .resource = lock, .reason = REASON_LOCK },
		.is_scanned = to == FOREVER
	};
}

static struct made_wait queue_after(struct made_wait sleep, uint64_t to)
{
	sleep.record = (struct wait_record){ sleep.record.span.from + 1,
					     { sleep.record.span.to, to },
					     .reason = REASON_RUNQUEUE,
					     .follows_sleep = true };
	return sleep;
}

static void report_at(struct world *world, uint64_t time, struct made_wait made)
{
	world_advance(world, time);
	world_wait(world, made);
}

static void test_what_is_learnt_at_the_end_holds_for_all_of_a_long_wait(void **state)
{
	struct world *world = watched_world(WATCH_TRACED);
	struct made_wait whole = lock_wait(1, SECOND, 301 * SECOND, "orders");

	report_at(world, 1100 * MS, lock_wait(1, SECOND, FOREVER, ""));
	while (world->time < 301 * SECOND)
		world_advance(world, world->time + SECOND);
	assert_matches(rows(world), "^lock//f1 1x300100.300[01][0-9]{2}. $");
	world_wait(world, whole);
	world_wait(world, queue_after(whole, world->time));
	world_advance(world, 310 * SECOND);
	assert_matches(
		rows(world),
		"^lock/orders/f1 1x300000.(300000|29999[0-9]). runqueue//.runqueue. 0x100.100. $");
	world_destroy(world);
}

static void test_a_scan_that_is_out_of_date_opens_no_wait(void **state)
{
	struct world *world = watched_world(WATCH_TRACED);

	report_at(world, 200 * MS, lock_wait(1, 50 * MS, 200 * MS, ""));
	report_at(world, 201 * MS, lock_wait(2, 50 * MS, FOREVER, ""));
	world_advance(world, 3 * SECOND);
	assert_string_equal(rows(world), "lock//f1 1x150(150) ");
	world_destroy(world);
}

static void test_a_sleep_that_a_scan_has_reported_gets_its_stack_at_the_return(void **state)
{
	struct world *world = watched_world(WATCH_TRACED);
	struct made_wait scanned = lock_wait(2, 50 * MS, 130 * MS, ""),
			 whole = lock_wait(1, 50 * MS, 130 * MS, "");

	scanned.is_scanned = true;
	report_at(world, 160 * MS, scanned);
	world_wait(world, queue_after(scanned, FOREVER));
	report_at(world, 1200 * MS, whole);
	world_wait(world, queue_after(whole, world->time));
	world_advance(world, 2 * SECOND);
	assert_string_equal(rows(world), "runqueue//[runqueue] 0x1070(1070) lock//f1 1x80(80) ");
	assert_int_equal(time_in(world, "f2"), 0);
	assert_string_equal(rows_for(world, (struct query){ .window = { 60 * MS, 70 * MS },
							    .exact_window = true }),
			    "lock//f1 1x10(80) ");
	world_destroy(world);
}

static void test_drawn_waits_stand_for_the_others_in_time_and_number(void **state)
{
	struct world *world = watched_world(WATCH_TRACED);

	for (uint64_t i = 1; i <= 2000; i++) {
		struct made_wait made = lock_wait(1, 2 * i * MS, (2 * i + 1) * MS, "");

		made.record.weight = 1450 * MICROSECOND;
		report_at(world, made.record.span.to, made);
	}
	world_advance(world, 5 * SECOND);
	struct amount amount = waited_in(world, "f1", (struct span){ 0 });

	assert_int_equal(amount.weight, 2900 * MS);
	assert_between(amount.samples, 2750, 3050);
	assert_matches(notices_in(world, (struct span){ 0 }), "100% of this time .* drawn");
	world_destroy(world);
}

static const char *notice_of_shortage(struct shortage_record shortage)
{
	struct world *world = watched_world(WATCH_TRACED);

	world_advance(world, SECOND);
	shortage.span.to = SECOND;
	world_take(world, (struct record){ RECORD_SHORTAGE, .shortage = shortage });
	auto_result struct result *result = world_query(world, (struct query){ 0 });
	const char *notice = format("%s", result->notices.count ? *result->notices.items : "");

	world_destroy(world);
	return notice;
}

static void test_the_share_of_time_throttled_is_right_on_any_number_of_cpus(void **state)
{
	assert_matches(notice_of_shortage((struct shortage_record){
			       { 0 }, 800 * MS, SECOND, 20 * MS, 100 * MS, "/a" }),
		       "Throttled 80% .* quota of 0.20 cores .20 ms in every 100 ms.* /a");
	assert_matches(notice_of_shortage((struct shortage_record){
			       { 0 }, 1200 * MS, 8 * SECOND, 680 * MS, 100 * MS, "/a" }),
		       "Throttled 15% .* quota of 6.80 cores .* 1.20 cores");
	assert_matches(notice_of_shortage(
			       (struct shortage_record){ { 0 }, 300 * MS, SECOND, .cgroup = "" }),
		       "Steal time: .* 0.30 cores .* 30%");
	assert_string_equal(notice_of_shortage((struct shortage_record){
				    { 0 }, 10 * MS, SECOND, .cgroup = "" }),
			    "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_waits_are_weighed_by_time_and_split_between_slices),
		TEST(test_with_few_stacks_the_total_is_exact_and_a_long_wait_borrows_none),
		TEST(test_after_a_loss_no_wait_is_invented),
		TEST(test_a_wait_that_is_taken_back_leaves_no_length_behind),
		TEST(test_a_window_from_before_the_watch_says_so),
		TEST(test_what_is_learnt_at_the_end_holds_for_all_of_a_long_wait),
		TEST(test_a_scan_that_is_out_of_date_opens_no_wait),
		TEST(test_a_sleep_that_a_scan_has_reported_gets_its_stack_at_the_return),
		TEST(test_drawn_waits_stand_for_the_others_in_time_and_number),
		TEST(test_the_share_of_time_throttled_is_right_on_any_number_of_cpus),
	};

	return RUN_TESTS(tests);
}
