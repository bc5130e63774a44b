/* The periods that a clock event is given. This file stands in for the kernel's ioctl(). */
#include "tests/support/support.h"

#include "sampling/events/dither.h"

enum {
	EVENT_ID = 7
};

static double period_now;
static int changes;

/* The C libraries differ in its type, so theirs is not included. */
int ioctl(int fd, unsigned long request, ...);

int ioctl(int fd, unsigned long request, ...)
{
	va_list list;

	assert_int_equal(request, PERF_EVENT_IOC_PERIOD);
	va_start(list, request);
	period_now = (double)*va_arg(list, const uint64_t *);
	va_end(list);
	changes++;
	return 0;
}

static struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
				       .freq = true };
static struct open_event event = { -1, EVENT_ID };
static struct event_set set = { .attrs = { &attr, 1 }, .open = { &event, 1 } };
static struct dither dither;

static void begin(uint64_t frequency)
{
	attr.sample_freq = frequency;
	u64map_set(&set.event_of_id, EVENT_ID, 1);
	dither_deinit(&dither);
	dither = (struct dither){ 0 };
	changes = 0;
}

/* The period of a sample after its correction. */
static double take_sample(uint64_t time, uint64_t period)
{
	struct record record = { RECORD_SAMPLE, .id = EVENT_ID, .time = time,
				 .sample.period = period };

	dither_take(&dither, &set, &record);
	return (double)record.sample.period;
}

/* Has the clock take that many samples in the time of 200 periods. */
static void pass_interval(int samples)
{
	uint64_t period = SECOND / attr.sample_freq;

	while (samples--)
		take_sample(dither.since, period);
	dither_apply(&dither, &set, dither.since + 200 * period);
}

static void test_the_changes_are_large_and_cancel_out(void **state)
{
	begin(1000);
	for (int pair = 0; pair < 100; pair++) {
		pass_interval(200);
		double longer = period_now;

		pass_interval(200);
		assert_between(longer / MILLISECOND, 1.025, 1.06);
		assert_between((longer + period_now) * 200 / 199.5 / MILLISECOND, 1.9999, 2.0001);
	}
}

static void test_a_sample_stands_for_the_period_at_its_time(void **state)
{
	begin(1000);
	pass_interval(200);
	double longer = period_now * 200 / 199.5;

	pass_interval(200);
	double shorter = period_now * 200 / 199.5;

	assert_between(take_sample(dither.since - 1, MILLISECOND), longer - 2, longer + 2);
	assert_between(take_sample(dither.since, MILLISECOND), shorter - 2, shorter + 2);
	assert_int_equal(take_sample(dither.since, MILLISECOND + 1), MILLISECOND + 1);
}

static void test_busy_children_do_not_change_what_the_next_inherits(void **state)
{
	begin(1000);
	for (int i = 0; i < 200; i++)
		take_sample(0, MILLISECOND + 1);
	pass_interval(0);
	assert_int_equal(changes, 0);
}

static void test_a_slow_clock_changes_little_and_keeps_its_weight(void **state)
{
	begin(50);
	pass_interval(200);
	assert_between(period_now / MILLISECOND, 20.1, 20.4);
	assert_int_equal(take_sample(dither.since, 20 * MILLISECOND), 20 * MILLISECOND);
}

static void test_an_event_that_calms_down_gets_its_period_back_once(void **state)
{
	begin(1000);
	pass_interval(10);
	assert_int_equal(changes, 0);
	pass_interval(200);
	pass_interval(0);
	assert_int_equal(period_now, MILLISECOND + 1);
	assert_int_equal(take_sample(dither.since, MILLISECOND), MILLISECOND);
	pass_interval(10);
	assert_int_equal(changes, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_changes_are_large_and_cancel_out),
		TEST(test_a_sample_stands_for_the_period_at_its_time),
		TEST(test_busy_children_do_not_change_what_the_next_inherits),
		TEST(test_a_slow_clock_changes_little_and_keeps_its_weight),
		TEST(test_an_event_that_calms_down_gets_its_period_back_once),
	};

	return RUN_TESTS(tests);
}
