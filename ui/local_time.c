#include "ui/local_time.h"

#include "base/clock.h"
#include "base/number.h"

#include <stdio.h>
#include <string.h>

/* Below this, the end of a span is the next such time after its start, and needs no date. */
#define NEARLY_A_DAY (22 * HOUR)

static int64_t offset_at(uint64_t time)
{
	return local_fields(time).tm_gmtoff * (int64_t)SECOND;
}

static uint64_t shifted(uint64_t time, int64_t by)
{
	return by < 0 ? subtract_or_zero(time, (uint64_t)-by) : time + (uint64_t)by;
}

uint64_t local_reading(uint64_t time)
{
	return shifted(time, offset_at(time));
}

uint64_t local_days_later(uint64_t time, int days)
{
	uint64_t about = shifted(time, days * (int64_t)DAY);

	return shifted(about, offset_at(time) - offset_at(about));
}

/* A recording without a clock has only the times of its run, which are of no day. */
static bool has_calendar(uint64_t time)
{
	return time >= YEAR;
}

static bool needs_date(uint64_t time, uint64_t now)
{
	return has_calendar(time) && local_reading(time) / DAY != local_reading(now) / DAY;
}

static bool is_repeated(uint64_t time)
{
	int64_t change = offset_at(shifted(time, -3 * (int64_t)HOUR)) - offset_at(time + 3 * HOUR);

	return change > 0 && offset_at(shifted(time, -change)) != offset_at(shifted(time, change));
}

static bool needs_zone(uint64_t time, uint64_t now)
{
	return has_calendar(time) && (offset_at(time) != offset_at(now) || is_repeated(time));
}

/* Appends what strftime() makes of the format. */
__attribute__((format(strftime, 2, 0))) static void add(struct clock_text *clock,
							const char *format, uint64_t time)
{
	size_t length = strlen(clock->text);
	struct tm fields = local_fields(time);

	if (!strftime(clock->text + length, sizeof clock->text - length, format, &fields))
		clock->text[length] = '\0';
}

struct clock_text local_clock(uint64_t time)
{
	struct clock_text clock = { "" };

	add(&clock, "%T", time);
	return clock;
}

struct clock_text local_date(uint64_t time)
{
	struct clock_text clock = { "" };

	if (has_calendar(time))
		add(&clock, "%F", time);
	return clock;
}

static struct clock_text spell(uint64_t time, uint64_t now, bool is_exact)
{
	struct clock_text clock = { "" };

	add(&clock, needs_date(time, now) ? "%F %T" : "%T", time);
	size_t length = strlen(clock.text);

	if (is_exact)
		snprintf(clock.text + length, sizeof clock.text - length, ".%03u",
			 (unsigned)(time % SECOND / MILLISECOND));
	if (needs_zone(time, now))
		add(&clock, " %Z", time);
	return clock;
}

struct clock_text local_moment(uint64_t time, uint64_t now)
{
	return spell(time, now, false);
}

struct clock_text local_exact_moment(uint64_t time, uint64_t now)
{
	return spell(time, now, true);
}

struct clock_text local_span(struct wall_span span, uint64_t now)
{
	struct clock_text clock = { "" };
	bool is_long = has_calendar(span.from) && span.to >= span.from + NEARLY_A_DAY;
	bool has_two_zones = has_calendar(span.from) && offset_at(span.from) != offset_at(span.to);

	if (is_long)
		add(&clock, "%F %R", span.from);
	else
		add(&clock, needs_date(span.from, now) ? "%F %T" : "%T", span.from);
	if (has_two_zones)
		add(&clock, " %Z", span.from);
	add(&clock, is_long ? " - %m-%d %R" : "-%T", span.to);
	if (has_two_zones || needs_zone(span.from, now) || needs_zone(span.to, now))
		add(&clock, " %Z", span.to);
	return clock;
}
