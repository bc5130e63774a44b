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

/* Has a clock at 1,000 Hz take that many samples in the next 200 ms. */
static void pass_interval(struct dither *dither, uint64_t samples)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_freq = 1000, .freq = true };
	struct event_set set = { .attrs = { &attr, 1 },
				 .open = { &(struct open_event){ -1, EVENT_ID }, 1 } };

	u64map_set(&set.event_of_id, EVENT_ID, 1);
	if (samples)
		dither_count(dither, EVENT_ID, samples);
	dither_apply(dither, &set, dither->since + 200 * MILLISECOND);
	u64map_deinit(&set.event_of_id);
}

static void test_the_changes_are_large_and_cancel_out(void **state)
{
	CLEANUP(dither_deinit) struct dither dither = { 0 };
	const double discarded = 0.5 / 200 * MILLISECOND;

	for (int pair = 0; pair < 100; pair++) {
		pass_interval(&dither, 200);
		double longer = period_now + discarded;

		pass_interval(&dither, 200);
		assert_between(longer / MILLISECOND, 1.029, 1.061);
		assert_between((longer + period_now + discarded) / MILLISECOND, 1.9999, 2.0001);
	}
}

static void test_an_event_that_calms_down_gets_its_period_back_once(void **state)
{
	CLEANUP(dither_deinit) struct dither dither = { 0 };

	changes = 0;
	pass_interval(&dither, 10);
	assert_int_equal(changes, 0);
	pass_interval(&dither, 200);
	pass_interval(&dither, 0);
	assert_between(period_now, MILLISECOND, MILLISECOND);
	pass_interval(&dither, 10);
	assert_int_equal(changes, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_changes_are_large_and_cancel_out),
		TEST(test_an_event_that_calms_down_gets_its_period_back_once),
	};

	return RUN_TESTS(tests);
}
