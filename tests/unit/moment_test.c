/* Times of day as people type them, in a zone whose clocks change on 29 March and 25 October. */
#include "tests/support/support.h"

#include "base/moment.h"

#define MARCH_1 (UINT64_C(1772323200) * SECOND) /* 2026, at midnight in UTC */
#define MARCH_29 (MARCH_1 + 28 * DAY)
#define OCTOBER_25 (MARCH_1 + 238 * DAY)
#define NOON (MARCH_1 + 11 * HOUR)

/* In UTC, as "03-01 02:12:00.000 60" with the seconds that it covers; or the error. */
static const char *meaning(const char *text, uint64_t now, struct wall_span near)
{
	struct wall_span meant;
	struct error error;
	char start[32];

	if (!moment_parse(text, now, near, &meant, &error))
		return format("%s", error.message);
	assert_true(moment_is_well_formed(text));
	strftime(start, sizeof start, "%m-%d %T",
		 gmtime(&(time_t){ (time_t)(meant.from / SECOND) }));
	return format("%s.%03d %g", start, (int)(meant.from % SECOND / MILLISECOND),
		      to_seconds(meant.to - meant.from));
}

static const char *at_noon(const char *text)
{
	return meaning(text, NOON, (struct wall_span){ NOON - 14 * DAY, NOON });
}

static void test_each_spelling(void **state)
{
	static const char *const cases[][2] = {
		{ "03:12", "03-01 02:12:00.000 60" },
		{ " 3:12 ", "03-01 02:12:00.000 60" },
		{ "03:12:40", "03-01 02:12:40.000 1" },
		{ "03:12:40,25", "03-01 02:12:40.250 0.01" },
		{ "11:59", "03-01 10:59:00.000 60" },
		{ "12:01", "02-28 11:01:00.000 60" },
		{ "3:12 PM", "02-28 14:12:00.000 60" },
		{ "12:30am", "02-28 23:30:00.000 60" },
		{ "23:30 -08:00", "03-01 07:30:00.000 60" },
		{ "03:12+02", "03-01 01:12:00.000 60" },
		{ "03:12 utc", "03-01 03:12:00.000 60" },
		{ "03:12 CET", "03-01 02:12:00.000 60" },
		{ "yesterday 03:12", "02-28 02:12:00.000 60" },
		{ "Yesterday at 03:12", "02-28 02:12:00.000 60" },
		{ "today", "02-28 23:00:00.000 86400" },
		{ "2026-02-20 03:12", "02-20 02:12:00.000 60" },
		{ "2026-02-20T03:12:40Z", "02-20 03:12:40.000 1" },
		{ "2026-02-20T03:12:40.500+0530", "02-19 21:42:40.500 0.001" },
		{ "2026-07-01 03:12", "07-01 01:12:00.000 60" },
		{ "tue 14:00", "02-24 13:00:00.000 60" },
		{ "Sunday at 14:00", "02-22 13:00:00.000 60" },
		{ "sun", "02-28 23:00:00.000 86400" },
		{ "10m ago", "03-01 10:50:00.000 0" },
		{ "2 days ago", "02-27 11:00:00.000 0" },
		{ "now", "03-01 11:00:00.000 0" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(at_noon(cases[i][0]), cases[i][1]);
}

static void test_what_is_no_time_is_not_taken_for_a_near_one(void **state)
{
	static const char *const cases[] = {
		"",           "03",         "3:1",        "03:61",       "24:00",
		"03:12:6",    "03:12:61",   "13:00 pm",   "03:12 PST",   "03:12x",
		"2026-02-30", "2026-13-01", "26-03-01",   "9999-01-01",  "01.03.2026",
		"ago",        "ten ago",    "yesterdays", "2026-03-01T", "03:12+2",
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_matches(at_noon(cases[i]), "is no time such as");
		assert_false(moment_is_well_formed(cases[i]));
	}
}

static void test_a_time_without_a_day_is_of_the_recording_or_nearest_to_it(void **state)
{
	const struct wall_span night = { MARCH_1 - 2 * HOUR, MARCH_1 + HOUR };

	assert_matches(meaning("23:30", OCTOBER_25, night), "^02-28 22:30");
	assert_matches(meaning("01:30", OCTOBER_25, night), "^03-01 00:30");
	assert_matches(meaning("02:30", OCTOBER_25, night), "^03-01 01:30");
	assert_matches(meaning("22:30", OCTOBER_25, night), "^02-28 21:30");
}

static void test_an_hour_that_is_skipped_or_repeated(void **state)
{
	const struct wall_span both = { OCTOBER_25, OCTOBER_25 + 9 * HOUR },
			       first = { OCTOBER_25, OCTOBER_25 + HOUR },
			       second = { OCTOBER_25 + HOUR, both.to };

	assert_matches(meaning("2026-03-29 02:30", MARCH_29, both), "never showed");
	assert_matches(meaning("02:30", both.to, both), "twice; add CEST or CET");
	assert_matches(meaning("02:30 CEST", both.to, both), "^10-25 00:30");
	assert_matches(meaning("02:30 CET", both.to, both), "^10-25 01:30");
	assert_matches(meaning("02:30", both.to, first), "^10-25 00:30");
	assert_matches(meaning("02:30", both.to, second), "^10-25 01:30");
	assert_matches(meaning("yesterday 12:00", both.to, both), "^10-24 10:00");
}

static void test_what_is_spelt_can_be_typed_again(void **state)
{
	const struct wall_span summer = { MARCH_1, OCTOBER_25 - HOUR };

	for (int i = 0; i < 1000; i++) {
		uint64_t time = summer.from + draw((summer.to - summer.from) / SECOND) * SECOND;
		uint64_t now = time + draw(2 * DAY / SECOND) * SECOND;
		struct wall_span meant;

		assert_true(moment_parse(moment_spell(time, now).text, now,
					 (struct wall_span){ MARCH_1, now }, &meant,
					 &(struct error){ 0 }));
		assert_int_equal(meant.from, time);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_each_spelling),
		TEST(test_what_is_no_time_is_not_taken_for_a_near_one),
		TEST(test_a_time_without_a_day_is_of_the_recording_or_nearest_to_it),
		TEST(test_an_hour_that_is_skipped_or_repeated),
		TEST(test_what_is_spelt_can_be_typed_again),
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
	return RUN_TESTS(tests);
}
