/* Samples, counts and cores, against programs that do a known amount. */
#include "tests/support/reports.h"

static double samples_of_event(const json_t *report, size_t event)
{
	return number_in(json_array_get(json_object_get(report, "events"), event), "samples");
}

static void test_an_events_own_period_holds_beside_a_frequency(void **state)
{
	need_sampling();
	build("tallies", "tallies", "");
	json_t *json = report(
		"--duration 60 -e 'cpu-clock,page-faults/period=1000/' -- ./tallies faults 50000");

	/* Each CPU that it ran on keeps a part of a period. */
	assert_between(samples_of_event(json, 1), 40, 51);
	assert_between(samples_of_event(json, 0), 1, 1e5);
	json = report(
		"--duration 60 -g -e 'faults/period=1000/,minor-faults/period=100/,cpu-clock' -- ./tallies faults 50000");
	assert_between(sum_of_rows(json, "period"), 40000, 51000);
	assert_between(samples_of_event(json, 1), 480, 510);
}

static void assert_cpu_time(const json_t *report, double seconds)
{
	assert_between(cpu_seconds_in(report), 0.6 * seconds, 1.5 * seconds);
}

static void test_a_clock_that_is_too_fast_still_gives_the_cores(void **state)
{
	need_sampling();
	build("tallies", "tallies", "");
	json_t *json = report(
		"--duration 60 --sort comm -c 500 --record out.data -- ./tallies bursts 300");

	assert_cpu_time(json, 0.3);
	assert_matches(notices_of(json), "Sampling at [0-9]+ Hz");
	assert_cpu_time(parse_report(shell("$HEATTOP -i out.data --sort comm --format json")), 0.3);
	json = report("--duration 60 --sort comm --baseline out.data -- ./tallies bursts 300");
	const json_t *row = json_array_get(json_object_get(json, "rows"), 0);

	assert_between(number_in(json_object_get(row, "baseline"), "cores") *
			       number_in(json_object_get(json, "baseline"), "seconds"),
		       0.18, 0.45);
}

static void test_a_second_fast_clock_is_slowed(void **state)
{
	need_sampling();
	build("tallies", "tallies", "");
	shell("$HEATTOP --stdio -c 2000 -e cpu-clock,task-clock -- ./tallies bursts 300 >text");
	char *second;
	double first =
		strtod(shell("awk '$3 == \"cores\" { print $2 }' text | tail -n 2"), &second);

	assert_matches(shell("cat text"), "task-clock is sampled at [0-9]+ Hz");
	assert_between(strtod(second, NULL), 0.6 * first, 1.5 * first);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_an_events_own_period_holds_beside_a_frequency),
		TEST(test_a_clock_that_is_too_fast_still_gives_the_cores),
		TEST(test_a_second_fast_clock_is_slowed),
	};

	return RUN_TESTS(tests);
}
