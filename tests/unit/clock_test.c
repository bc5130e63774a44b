/* Steps of the wall clock, and suspends. */
#include "tests/support/world.h"

#include "base/wall_clock.h"
#include "runtime/jit/jit_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAP "proc/900/root/tmp/perf-900.map"
#define EPOCH (50 * YEAR)

static void test_times_keep_their_dates_across_a_suspend_and_a_step_back(void **state)
{
	struct wall_clock clock = { 0 };

	wall_clock_observe(&clock, SECOND, EPOCH + SECOND);
	wall_clock_observe(&clock, 10 * SECOND, EPOCH + 8 * HOUR + 10 * SECOND);
	wall_clock_observe(&clock, 20 * SECOND, EPOCH - HOUR + 20 * SECOND);
	assert_int_equal(wall_clock_at(&clock, 0), EPOCH);
	assert_int_equal(wall_clock_at(&clock, 9 * SECOND), EPOCH + 9 * SECOND);
	assert_int_equal(wall_clock_at(&clock, 10 * SECOND), EPOCH + 8 * HOUR + 10 * SECOND);
	assert_int_equal(wall_clock_at(&clock, 19 * SECOND), EPOCH + 8 * HOUR + 19 * SECOND);
	assert_int_equal(wall_clock_at(&clock, 2 * HOUR), EPOCH + HOUR);
}

static void test_a_time_of_day_is_found_across_a_suspend_and_a_step_back(void **state)
{
	struct wall_clock clock = { 0 };
	uint64_t from, to;

	wall_clock_observe(&clock, 0, EPOCH);
	wall_clock_observe(&clock, HOUR, EPOCH + 9 * HOUR);
	wall_clock_observe(&clock, 3 * HOUR, EPOCH + 10 * HOUR);
	assert_false(
		wall_clock_find(&clock, EPOCH + 2 * HOUR, EPOCH + 3 * HOUR, 5 * HOUR, &from, &to));
	assert_false(wall_clock_find(&clock, EPOCH + 13 * HOUR, EPOCH + 13 * HOUR, 5 * HOUR, &from,
				     &to));
	assert_true(wall_clock_find(&clock, EPOCH + MINUTE, EPOCH + 9 * HOUR + MINUTE, 5 * HOUR,
				    &from, &to));
	assert_true(from == MINUTE && to == HOUR + MINUTE);
	assert_true(wall_clock_find(&clock, EPOCH + 10 * HOUR, EPOCH + 11 * HOUR, 5 * HOUR, &from,
				    &to));
	assert_true(from == 3 * HOUR && to == 4 * HOUR);
}

static void test_jitter_takes_no_anchor_but_small_steps_add_up(void **state)
{
	struct wall_clock clock = { 0 };
	uint64_t time = 0, offset = EPOCH;

	for (; time < HOUR; time += SECOND)
		wall_clock_observe(&clock, time, time + offset + draw(MILLISECOND));
	assert_int_equal(clock.count, 1);
	for (int i = 0; i < 1000; i++, time += SECOND) {
		offset += 50 * MILLISECOND;
		wall_clock_observe(&clock, time, time + offset);
		assert_between(time + offset - wall_clock_at(&clock, time), 0, 200 * MILLISECOND);
	}
}

static void test_the_largest_steps_outlast_any_number_of_small_ones(void **state)
{
	struct wall_clock clock = { 0 };
	uint64_t walls[10 * MAX_CLOCK_ANCHORS], offset = EPOCH;

	for (uint64_t i = 0; i < COUNT_OF(walls); i++) {
		offset += i % 100 == 50 ? 8 * HOUR : SECOND;
		walls[i] = i * MINUTE + offset;
		wall_clock_observe(&clock, i * MINUTE, walls[i]);
		assert_int_equal(wall_clock_at(&clock, i * MINUTE), walls[i]);
	}
	for (uint64_t i = 0; i < COUNT_OF(walls); i++)
		assert_between(walls[i] - wall_clock_at(&clock, i * MINUTE), 0, MINUTE);
}

static int64_t clock_offset;

static uint64_t made_up_wall_time(void)
{
	return clock_read(CLOCK_REALTIME) + (uint64_t)clock_offset;
}

static const struct host host = { "proc", "sys", .wall_time = made_up_wall_time };
static const int64_t steps[] = { (int64_t)(24 * HOUR), -(int64_t)(24 * HOUR) };

struct jit {
	struct jit_files files;
	struct jit_code code;
};

static void jit_deinit(struct jit *jit)
{
	jit_code_deinit(&jit->code);
}

static uint64_t ticks_since_boot(void)
{
	return clock_read(CLOCK_BOOTTIME) / (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* A process that starts now, with an empty map. */
static struct jit start_jit(void)
{
	clock_offset = 0;
	write_process(900, 900, ticks_since_boot());
	unlink(MAP);
	write_file(MAP, "");
	return (struct jit){ { .pid = 900, .tid = 900 } };
}

static void announce_at(const char *line, uint64_t wall)
{
	const struct timespec time = { (time_t)(wall / SECOND), (long)(wall % SECOND) };

	append_file(MAP, line, strlen(line));
	assert_int_equal(utimensat(AT_FDCWD, MAP, (const struct timespec[]){ time, time }, 0), 0);
}

static void announce(const char *line)
{
	announce_at(line, made_up_wall_time());
}

static void poll_map(struct jit *jit)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	do
		jit_files_read(&jit->files, &host);
	while (jit_files_parse(&jit->files, &jit->code, &notices));
}

/* After a poll; "" for none. */
static const char *name_at(struct jit *jit, uint64_t address, uint64_t time)
{
	poll_map(jit);
	uint32_t number = jit_code_find(&jit->code, address, time);

	return number && number != JIT_AMBIGUOUS
		       ? strpool_text(&jit->code.names, jit_code_function(&jit->code, number)->name)
		       : "";
}

static void test_a_live_jit_is_followed_across_a_step(void **state)
{
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		CLEANUP(jit_deinit) struct jit jit = start_jit();

		announce("1000 10 first\n");
		assert_string_equal(name_at(&jit, 0x1000, FOREVER), "first");
		announce("2000 10 just_before\n");
		clock_offset = steps[i];
		assert_string_equal(name_at(&jit, 0x2000, FOREVER), "just_before");
		announce("1000 10 after\n");
		assert_string_equal(name_at(&jit, 0x1000, FOREVER), "after");
		assert_true(jit_process_lives(&jit.files, &host));
		assert_false(jit_files_are_done(&jit.files));
	}
}

static void reuse_an_address_and_step(struct jit *jit, int64_t step)
{
	uint64_t before = clock_now();

	announce("1000 10 new\n");
	uint64_t after = clock_now();

	clock_offset = step;
	assert_string_not_equal(name_at(jit, 0x1000, before), "new");
	assert_string_not_equal(name_at(jit, 0x1000, after), "old");
	assert_string_equal(name_at(jit, 0x1000, FOREVER), "new");
}

static void test_a_step_does_not_move_an_announcement_past_a_sample(void **state)
{
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		CLEANUP(jit_deinit) struct jit jit = start_jit();

		announce("1000 10 old\n");
		poll_map(&jit);
		reuse_an_address_and_step(&jit, steps[i]);
	}
}

static void test_nor_does_a_step_back_before_the_first_poll(void **state)
{
	CLEANUP(jit_deinit) struct jit jit = start_jit();

	announce("1000 10 old\n");
	reuse_an_address_and_step(&jit, -(int64_t)HOUR);
}

static void test_a_stale_map_stays_refused_across_a_step(void **state)
{
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		CLEANUP(jit_deinit) struct jit jit = start_jit();

		announce_at("1000 10 stale\n", made_up_wall_time() - MINUTE);
		assert_string_equal(name_at(&jit, 0x1000, FOREVER), "");
		clock_offset = steps[i];
		assert_string_equal(name_at(&jit, 0x1000, FOREVER), "");
		announce("2000 10 fresh\n");
		assert_string_equal(name_at(&jit, 0x2000, FOREVER), "fresh");
		assert_string_equal(name_at(&jit, 0x1000, FOREVER), "");
	}
}

static void test_a_pid_that_is_reused_after_a_step_is_still_told_apart(void **state)
{
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		CLEANUP(jit_deinit) struct jit jit = start_jit();

		announce("1000 10 ours\n");
		poll_map(&jit);
		clock_offset = steps[i];
		write_process(900, 900, ticks_since_boot() + 1);
		announce("1000 10 theirs\n");
		assert_string_equal(name_at(&jit, 0x1000, FOREVER), "ours");
		assert_true(jit_files_are_done(&jit.files));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_times_keep_their_dates_across_a_suspend_and_a_step_back),
		TEST(test_a_time_of_day_is_found_across_a_suspend_and_a_step_back),
		TEST(test_jitter_takes_no_anchor_but_small_steps_add_up),
		TEST(test_the_largest_steps_outlast_any_number_of_small_ones),
		TEST(test_a_live_jit_is_followed_across_a_step),
		TEST(test_a_step_does_not_move_an_announcement_past_a_sample),
		TEST(test_nor_does_a_step_back_before_the_first_poll),
		TEST(test_a_stale_map_stays_refused_across_a_step),
		TEST(test_a_pid_that_is_reused_after_a_step_is_still_told_apart),
	};

	return RUN_TESTS(tests);
}
