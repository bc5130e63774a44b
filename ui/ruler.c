#include "ui/ruler.h"

#include "base/i18n.h"
#include "base/number.h"
#include "ui/local_time.h"

#include <stdio.h>

/* Marks that are whole weeks apart fall on Mondays. The epoch was on a Thursday. */
#define SINCE_MONDAY (3 * DAY)

static void write_label(struct ruler_mark *mark, uint64_t reading, uint64_t between_marks)
{
	static const char *const days[] = { N_("Sun %d"), N_("Mon %d"), N_("Tue %d"), N_("Wed %d"),
					    N_("Thu %d"), N_("Fri %d"), N_("Sat %d") };
	struct tm fields = { 0 };

	gmtime_r(&(time_t){ (time_t)(reading / SECOND) }, &fields);
	if (between_marks >= 7 * DAY)
		strftime(mark->label, sizeof mark->label, "%m-%d", &fields);
	else if (reading % DAY == 0 && reading >= YEAR)
		snprintf(mark->label, sizeof mark->label, _(days[fields.tm_wday]), fields.tm_mday);
	else
		strftime(mark->label, sizeof mark->label, between_marks < MINUTE ? "%T" : "%R",
			 &fields);
}

void ruler_find_marks(const struct scale *scale, const struct wall_clock *clock, int columns,
		      ruler_mark_vec *marks)
{
	uint64_t between = scale_mark(scale);
	long offset = local_fields(wall_clock_at(clock, scale_span(scale).from)).tm_gmtoff;

	/* Each column is read by itself, as the clocks may have been changed anywhere. */
	for (int column = 0; column < columns; column++) {
		struct span span = scale_column(scale, column);
		uint64_t wall = wall_clock_at(clock, span.from), reading = local_reading(wall);
		uint64_t ahead = (between - (reading + SINCE_MONDAY) % between) % between;
		struct ruler_mark mark = { column };

		if (ahead >= span_length(span))
			continue;
		struct tm fields = local_fields(wall);

		write_label(&mark, reading + ahead, between);
		size_t length = strlen(mark.label);

		if (fields.tm_gmtoff != offset && between < DAY)
			snprintf(mark.label + length, sizeof mark.label - length, " %s",
				 fields.tm_zone);
		offset = fields.tm_gmtoff;
		vec_push(marks, mark);
	}
}
