#include "base/moment.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/parse.h"
#include "base/text.h"

#include <ctype.h>
#include <strings.h>

enum {
	MOST_YEARS_FROM_1900 = 600, /* later ones do not fit into 64 bits */
};

enum zone {
	ZONE_LOCAL,
	ZONE_WINTER, /* local, but its name says which of a repeated hour is meant */
	ZONE_SUMMER,
	ZONE_OFFSET,
};

struct typed_time {
	struct tm fields;
	uint64_t fraction, precision;
	bool has_day, has_weekday;
	int weekday;
	enum zone zone;
	long offset; /* seconds east of UTC */
};

struct tm local_fields(uint64_t time)
{
	struct tm fields = { 0 };

	localtime_r(&(time_t){ (time_t)(time / SECOND) }, &fields);
	return fields;
}

static struct tm days_later(struct tm day, int days)
{
	day.tm_mday += days;
	timegm(&day);
	return day;
}

static bool is_same_day(const struct tm *a, const struct tm *b)
{
	return a->tm_year == b->tm_year && a->tm_mon == b->tm_mon && a->tm_mday == b->tm_mday;
}

static void set_day(struct tm *fields, struct tm day)
{
	fields->tm_year = day.tm_year;
	fields->tm_mon = day.tm_mon;
	fields->tm_mday = day.tm_mday;
}

/* These three move *text past what they have read. */

static bool scan_word(const char **text, const char *word)
{
	const char *at = *text + strspn(*text, " \t,");
	size_t length = strlen(word);

	if (!length || strncasecmp(at, word, length) != 0 || isalpha((unsigned char)at[length]))
		return false;
	*text = at + length;
	return true;
}

static bool scan_fields(const char **text, const char *format, struct tm *fields)
{
	struct tm read = *fields;
	const char *end = strptime(*text, format, &read);

	if (!end)
		return false;
	*text = end;
	*fields = read;
	return true;
}

static void scan_fraction(const char **text, struct typed_time *typed)
{
	if ((**text != '.' && **text != ',') || !isdigit((unsigned char)(*text)[1]))
		return;
	for (++*text; isdigit((unsigned char)**text); ++*text) {
		typed->precision /= 10;
		typed->fraction += (uint64_t)(**text - '0') * typed->precision;
	}
}

static bool scan_day(const char **text, uint64_t now, struct tm *day)
{
	static const char *const near_days[] = { "yesterday", "today", "tomorrow" };

	for (int i = 0; i < (int)COUNT_OF(near_days); i++) {
		if (scan_word(text, near_days[i])) {
			set_day(day, days_later(local_fields(now), i - 1));
			return true;
		}
	}
	return scan_fields(text, "%Y-%m-%d", day);
}

static bool scan_weekday(const char **text, int *weekday)
{
	static const char *const names[] = { "sunday",   "monday", "tuesday", "wednesday",
					     "thursday", "friday", "saturday" };

	for (*weekday = 0; *weekday < (int)COUNT_OF(names); ++*weekday) {
		const char *name = names[*weekday];

		if (scan_word(text, name) ||
		    scan_word(text, (char[]){ name[0], name[1], name[2], '\0' }))
			return true;
	}
	return false;
}

static bool scan_clock(const char **text, struct typed_time *typed)
{
	int *hour = &typed->fields.tm_hour;

	/* strptime() would take "3:1", and the "03:6" of "03:61". */
	if (!scan_fields(text, " %H:%M", &typed->fields) || (*text)[-2] == ':')
		return false;
	typed->precision = MINUTE;
	if (scan_fields(text, ":%S", &typed->fields)) {
		typed->precision = SECOND;
		if ((*text)[-2] == ':' || typed->fields.tm_sec > 59)
			return false;
		scan_fraction(text, typed);
	}
	bool is_afternoon = scan_word(text, "pm");

	if (!is_afternoon && !scan_word(text, "am"))
		return true;
	if (*hour < 1 || *hour > 12)
		return false;
	*hour = *hour % 12 + (is_afternoon ? 12 : 0);
	return true;
}

static bool scan_two_digits(const char **text, int most, int *number)
{
	const char *at = *text;

	if (!isdigit((unsigned char)at[0]) || !isdigit((unsigned char)at[1]) ||
	    (at[0] - '0') * 10 + at[1] - '0' > most)
		return false;
	*number = (at[0] - '0') * 10 + at[1] - '0';
	*text += 2;
	return true;
}

/* "+05", "+0530" or "+05:30". musl's strptime() reads at most one of these. */
static bool scan_offset(const char **text, long *seconds)
{
	const char *sign = *text + strspn(*text, " \t"), *at = sign + 1;
	int hours, minutes = 0;

	if ((*sign != '+' && *sign != '-') || !scan_two_digits(&at, 24, &hours))
		return false;
	*text = at;
	at += *at == ':';
	if (scan_two_digits(&at, 59, &minutes))
		*text = at;
	*seconds = (*sign == '-' ? -60L : 60L) * (hours * 60 + minutes);
	return true;
}

static void scan_zone(const char **text, struct typed_time *typed)
{
	tzset();
	if (scan_word(text, "UTC") || scan_word(text, "GMT") || scan_word(text, "Z") ||
	    scan_offset(text, &typed->offset))
		typed->zone = ZONE_OFFSET;
	else if (scan_word(text, tzname[0]))
		typed->zone = ZONE_WINTER;
	else if (scan_word(text, tzname[1]))
		typed->zone = ZONE_SUMMER;
}

static bool is_real_day(const struct tm *day)
{
	struct tm normal = days_later(*day, 0);

	return is_same_day(day, &normal) && day->tm_year > 70 &&
	       day->tm_year < MOST_YEARS_FROM_1900;
}

static bool read_typed(const char *text, uint64_t now, struct typed_time *typed)
{
	*typed = (struct typed_time){ .precision = DAY };
	typed->has_day = scan_day(&text, now, &typed->fields);
	if (typed->has_day && !is_real_day(&typed->fields))
		return false;
	typed->has_weekday = !typed->has_day && scan_weekday(&text, &typed->weekday);
	if ((typed->has_day || typed->has_weekday) && !*text)
		return true;
	if ((typed->has_day || typed->has_weekday) && !scan_word(&text, "T"))
		scan_word(&text, "at");
	if (!scan_clock(&text, typed))
		return false;
	scan_zone(&text, typed);
	return !*text;
}

/* It cuts the text. */
static bool read_age(char *text, uint64_t *age)
{
	size_t length = strlen(text), suffix = strlen(" ago");

	*age = 0;
	if (length <= suffix || strcasecmp(text + length - suffix, " ago") != 0)
		return strcasecmp(text, "now") == 0;
	text[length - suffix] = '\0';
	return parse_duration(text, age) && *age <= YEAR;
}

bool moment_is_well_formed(const char *text)
{
	auto_free char *copy = xstrdup(text);
	char *trimmed = text_trim(copy);

	return read_typed(trimmed, clock_read(CLOCK_REALTIME), &(struct typed_time){ 0 }) ||
	       read_age(trimmed, &(uint64_t){ 0 });
}

/* The times that it can mean on one day, in order. Clocks that change make that none or two. */
struct readings {
	struct wall_span spans[2];
	size_t count;
};

static void add_reading(struct readings *readings, const struct typed_time *typed, time_t time)
{
	uint64_t from = (uint64_t)time * SECOND + typed->fraction;

	if (time > 0)
		readings->spans[readings->count++] =
			(struct wall_span){ from, from + typed->precision };
}

static struct readings readings_of(const struct typed_time *typed)
{
	struct readings readings = { 0 };
	struct tm fields = typed->fields;

	if (typed->zone == ZONE_OFFSET) {
		add_reading(&readings, typed, timegm(&fields) - typed->offset);
		return readings;
	}
	for (int is_summer = 1; is_summer >= 0; is_summer--) {
		fields = typed->fields;
		fields.tm_isdst = is_summer;
		time_t time = mktime(&fields);

		/* mktime() moves a time that does not exist in that season. */
		if (fields.tm_isdst == is_summer && fields.tm_hour == typed->fields.tm_hour &&
		    fields.tm_min == typed->fields.tm_min &&
		    typed->zone != (is_summer ? ZONE_WINTER : ZONE_SUMMER))
			add_reading(&readings, typed, time);
	}
	return readings;
}

bool wall_spans_touch(struct wall_span a, struct wall_span b)
{
	return a.from < MAX(b.to, b.from + 1) && b.from < MAX(a.to, a.from + 1);
}

static uint64_t distance(struct wall_span span, struct wall_span near)
{
	if (wall_spans_touch(span, near))
		return 0;
	return 1 + (span.from < near.from ? near.from - span.to : span.from - near.to);
}

/* A zone can put it a day either way from the local date. */
static struct readings nearest_readings(struct typed_time typed, struct wall_span near)
{
	struct readings best = { 0 };
	uint64_t least = FOREVER;

	for (int days = typed.has_weekday ? -8 : -2; days <= (typed.has_weekday ? 6 : 2); days++) {
		struct tm day = days_later(local_fields(near.to), days);

		if (typed.has_weekday && day.tm_wday != typed.weekday)
			continue;
		set_day(&typed.fields, day);
		struct readings readings = readings_of(&typed);

		for (size_t i = 0; i < readings.count; i++) {
			if (distance(readings.spans[i], near) <= least) {
				least = distance(readings.spans[i], near);
				best = readings;
			}
		}
	}
	return best;
}

static bool choose_reading(const char *text, struct readings readings, struct wall_span near,
			   struct wall_span *meant, struct error *error)
{
	if (!readings.count)
		return fail_usage(error, _("the local clocks never showed '%s'"), text);
	bool first_is_near = wall_spans_touch(readings.spans[0], near);

	if (readings.count == 2 && first_is_near == wall_spans_touch(readings.spans[1], near))
		return fail_usage(error, _("the clocks showed '%s' twice; add %s or %s"), text,
				  local_fields(readings.spans[0].from).tm_zone,
				  local_fields(readings.spans[1].from).tm_zone);
	*meant = readings.spans[readings.count == 2 && !first_is_near];
	return true;
}

bool moment_parse(const char *text, uint64_t now, struct wall_span near, struct wall_span *meant,
		  struct error *error)
{
	auto_free char *copy = xstrdup(text);
	char *trimmed = text_trim(copy);
	struct typed_time typed;
	uint64_t age;

	if (read_typed(trimmed, now, &typed))
		return choose_reading(trimmed,
				      typed.has_day ? readings_of(&typed)
						    : nearest_readings(typed, near),
				      near, meant, error);
	if (!read_age(trimmed, &age))
		return fail_usage(error,
				  _("'%s' is no time such as 03:12, yesterday 03:12 or 10m ago"),
				  text);
	meant->from = meant->to = subtract_or_zero(now, age);
	return true;
}

struct moment_text moment_spell(uint64_t time, uint64_t now)
{
	struct tm fields = local_fields(time), today = local_fields(now);
	struct moment_text spelt;

	strftime(spelt.text, sizeof spelt.text, is_same_day(&fields, &today) ? "%T" : "%F %T",
		 &fields);
	return spelt;
}
