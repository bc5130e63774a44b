/* Stalls, lanes and exact windows, which all come from single intervals, on a made-up clock. */
#include "tests/support/world.h"

#include "report/time_labels.h"

#define MS MILLISECOND

enum {
	TID = 10,
	USUAL = 1,
	RARE,
	FLUSH,
	POLL,
};

static struct world *traced_world(size_t budget)
{
	struct profile_settings history = usual_history();

	history.budget = budget;
	history.intervals_for = 2 * MINUTE;
	struct world *world = world_create(history);

	world_name(world, TID, TID, "server", true);
	world_watch(world, WATCH_TRACED);
	return world;
}

static void run_in(struct world *world, unsigned function, uint64_t length)
{
	for (uint64_t end = world->time + length; world->time < end;) {
		world_advance(world, world->time + MS);
		world_sample(world, &(struct made_sample){ TID, TID, 0, 0, MS, 1, { function } });
	}
}

static void sleep_in(struct world *world, unsigned function, uint64_t length)
{
	struct span span = { world->time, world->time + length };

	world_advance(world, span.to);
	world_wait(world,
		   (struct made_wait){ TID,
				       function,
				       { .span = span,
					 .reason = function == POLL ? REASON_POLL : REASON_DISK,
					 .is_for_work = function == POLL } });
}

static void serve_for(struct world *world, uint64_t length)
{
	for (uint64_t end = world->time + length; world->time < end;) {
		run_in(world, USUAL, 2 * MS);
		sleep_in(world, POLL, 8 * MS);
	}
}

/* In each of three seconds it runs for 50 ms from 0.4 s on, and sleeps for 70 ms from 0.8 s on. */
static struct world *stalling_world(void)
{
	struct world *world = traced_world(64 * MIB);

	for (int second = 0; second < 3; second++) {
		serve_for(world, 400 * MS);
		run_in(world, RARE, 50 * MS);
		sleep_in(world, POLL, 10 * MS);
		serve_for(world, 340 * MS);
		sleep_in(world, FLUSH, 70 * MS);
		serve_for(world, 130 * MS);
	}
	return world;
}

static const char *stretches_of_first(struct world *world, enum measure measure)
{
	auto_result struct result *result = world_query(
		world, (struct query){ .measure = measure, .stretches = true, .by_longest = true });
	struct buffer text = { 0 };

	buffer_printf(&text, "%s: ", result->rows.items->facts.symbol);
	label_stretches(&text, result, result->rows.items);
	return keep(buffer_take(&text));
}

static void test_rows_are_ordered_by_their_longest_run_or_wait(void **state)
{
	struct world *world = stalling_world();

	assert_string_equal(stretches_of_first(world, MEASURE_SAMPLES), "f2: 3 times, 50 ms each");
	assert_string_equal(stretches_of_first(world, MEASURE_WAITS), "f3: 3 times, 70 ms each");
	world_destroy(world);
}

static void test_stalls_are_those_that_run_and_those_that_sleep_but_not_the_idle(void **state)
{
	struct world *world = stalling_world();
	auto_result struct result *result =
		world_query(world, (struct query){ .window = { SECOND, 2 * SECOND },
						   .stalls = STALLS_OF_BOTH });
	auto_buffer struct buffer text = { 0 };

	vec_foreach(stall, &result->stalls) {
		label_stall(&text, stall);
		buffer_printf(&text, " at %.2f; ", to_seconds(stall->span.from));
	}
	assert_string_equal(buffer_text(&text),
			    "server (10) waited for 70 ms (disk) in f3 at 1.80; "
			    "server (10) ran for 50 ms in f2 at 1.40; ");
	world_destroy(world);
}

static const char *lane_of(struct world *world, struct span window, size_t columns)
{
	auto_result struct result *result = world_query(
		world,
		(struct query){ .window = window, .exact_window = true, .lane_columns = columns });
	struct buffer text = { 0 };

	assert_int_equal(result->lanes.all.count, 1);
	for (size_t column = 0; column < columns; column++)
		buffer_printf(&text, "%c", lane_mark(result->lanes.all.items->cells[column]));
	return keep(buffer_take(&text));
}

static void test_a_lane_shows_each_state_down_to_a_millisecond(void **state)
{
	struct world *world = stalling_world();

	assert_string_equal(lane_of(world, (struct span){ SECOND, 2 * SECOND }, 20),
			    "::::::::#:::::::Dd::");
	assert_string_equal(lane_of(world, (struct span){ 1395 * MS, 1405 * MS }, 10),
			    ".....#####");
	world_take(world, (struct record){ RECORD_WATCH, .watch.lost_until = 3500 * MS });
	world_advance(world, 3500 * MS);
	assert_string_equal(lane_of(world, (struct span){ 2800 * MS, 3200 * MS }, 4), "D:??");
	world_destroy(world);
}

static void test_an_exact_window_has_only_what_was_in_it(void **state)
{
	struct world *world = stalling_world();
	auto_result struct result *result = world_query(
		world, (struct query){ .window = { 1410 * MS, 1420 * MS }, .exact_window = true });

	assert_int_equal(result->rows.count, 1);
	assert_int_equal(find_row(result, "f2", 0)->self.weight, 10 * MS);
	world_destroy(world);
}

static void test_a_small_budget_keeps_the_last_minute_with_its_stalls_and_totals(void **state)
{
	struct world *world = traced_world(2 * MIB);
	const struct interval_log *logs = world->model.profile.intervals;

	serve_for(world, 40 * SECOND);
	sleep_in(world, FLUSH, 500 * MS);
	serve_for(world, 55 * SECOND);
	assert_between(logs[MEASURE_SAMPLES].bytes + logs[MEASURE_WAITS].bytes, 1, MIB);
	assert_string_equal(lane_of(world, (struct span){ 40100 * MS, 40400 * MS }, 3), "DDD");
	auto_result struct result *result =
		world_query(world, (struct query){ .window = { 41 * SECOND, 81 * SECOND },
						   .exact_window = true });

	assert_true(result->window.is_exact);
	assert_between(find_row(result, "f1", 0)->self.weight, 7e9, 9e9);
	world_destroy(world);
}

/* Each member changes now and then, and the time sometimes goes back or leaps. */
static void vary(struct interval *sample)
{
	sample->key.leaf = (uint32_t)draw(1000);
	sample->key.context += !draw(100);
	sample->key.callers += !draw(100);
	sample->key.cpu += !draw(100);
	sample->key.resampled ^= !draw(100);
	sample->length += (float)!draw(100);
	sample->weight = (float)draw(1000);
	sample->end += draw(100) ? draw(MS) : draw(2) ? -draw(MS) : UINT32_MAX - 1 + draw(3);
}

static void test_the_log_gives_back_each_sample_from_less_memory(void **state)
{
	CLEANUP(interval_log_deinit) struct interval_log log = { 0 };
	struct interval sample = { .end = SECOND, .length = MS };
	VEC(struct interval) added = { 0 };
	size_t count = 0, words = 0;

	while (added.count < 20000) {
		vary(&sample);
		vec_push(&added, sample);
		interval_log_add(&log, MEASURE_SAMPLES, &sample);
	}
	interval_foreach(kept, &log, ((struct span){ 0, FOREVER }))
		assert_memory_equal(kept, &added.items[count++], sizeof *kept);
	assert_int_equal(count, added.count);
	vec_foreach(chunk, &log.chunks)
		words += chunk->used;
	assert_between(words, count * INTERVAL_REPEAT_WORDS, count * (INTERVAL_REPEAT_WORDS + 1));
	vec_free(&added);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_rows_are_ordered_by_their_longest_run_or_wait),
		TEST(test_stalls_are_those_that_run_and_those_that_sleep_but_not_the_idle),
		TEST(test_a_lane_shows_each_state_down_to_a_millisecond),
		TEST(test_an_exact_window_has_only_what_was_in_it),
		TEST(test_a_small_budget_keeps_the_last_minute_with_its_stalls_and_totals),
		TEST(test_the_log_gives_back_each_sample_from_less_memory),
	};

	return RUN_TESTS(tests);
}
