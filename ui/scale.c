#include "ui/scale.h"

#include "base/i18n.h"
#include "base/number.h"
#include "ui/slices.h"

/* A store's old slices are a minute long, and its recent ones would look taller for their noise. */
#define LEAST_AVERAGED_COLUMN (5 * MINUTE)

enum {
	SLIVER_PART = 16,
	LEAST_GAP_PART = 20, /* a gap is marked if it takes that part of a column */
};

static const struct step {
	uint64_t column, mark, stride;
	bool is_zoom; /* the keys stop here; the others only fit a window */
} steps[] = {
	{ SECOND, 15 * SECOND, 30 * SECOND, true },
	{ 2 * SECOND, 30 * SECOND, 30 * SECOND },
	{ 5 * SECOND, MINUTE, MINUTE, true },
	{ 10 * SECOND, 2 * MINUTE, 2 * MINUTE },
	{ 20 * SECOND, 5 * MINUTE, 5 * MINUTE, true },
	{ 30 * SECOND, 5 * MINUTE, 5 * MINUTE },
	{ MINUTE, 10 * MINUTE, 10 * MINUTE, true },
	{ 2 * MINUTE, 30 * MINUTE, 30 * MINUTE },
	{ 5 * MINUTE, HOUR, HOUR, true },
	{ 10 * MINUTE, 2 * HOUR, 2 * HOUR },
	{ 30 * MINUTE, 6 * HOUR, 6 * HOUR, true },
	{ HOUR, 12 * HOUR, 12 * HOUR },
	{ 2 * HOUR, DAY, DAY, true },
	{ 3 * HOUR, DAY, DAY },
	{ 6 * HOUR, 2 * DAY, DAY, true },
	{ 12 * HOUR, 7 * DAY, 7 * DAY },
	{ DAY, 14 * DAY, 7 * DAY, true },
	{ 7 * DAY, 70 * DAY, 28 * DAY, true },
};

static bool is_too_fine(uint64_t column, uint64_t slice)
{
	return column < slice - slice / 4;
}

/* The start of the column that has that time. */
static int64_t align(uint64_t time, uint64_t column, uint64_t phase)
{
	return (int64_t)time - (int64_t)((time + phase % column) % column);
}

static int64_t align_up(uint64_t time, uint64_t column, uint64_t phase)
{
	return align(time + column - 1, column, phase);
}

struct scale scale_choose(const struct scale_request *request, const struct scale *before)
{
	struct span wanted = request->zoom == ZOOM_TO_ALL      ? request->kept
			     : request->zoom == ZOOM_TO_WINDOW ? request->context
							       : request->window;
	uint64_t least = request->zoom == ZOOM_TO_ALL ? 0 : request->zoom, phase = request->phase;
	uint64_t column = 0;
	int64_t from = 0, to = 0, width = 0;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		column = steps[i].column;
		from = align(wanted.from, column, phase);
		to = align_up(wanted.to, column, phase);
		width = request->columns * (int64_t)column;
		if (column >= least && !is_too_fine(column, request->slice) && to - from <= width)
			break;
	}
	int64_t start = from - (width - (to - from)) / (int64_t)column / 2 * (int64_t)column;

	if (before->per_column == column && before->start <= from && to <= before->start + width &&
	    (from - before->start) % (int64_t)column == 0)
		start = before->start;
	/* At the end it stays there, so that a live timeline moves a column at a time. */
	start = MIN(start, align_up(request->kept.to, column, phase) - width);
	start = MAX(start, align(request->kept.from, column, phase));
	return (struct scale){ request->columns, start, column };
}

uint64_t scale_next_zoom(uint64_t per_column, uint64_t slice, bool out)
{
	uint64_t zoom = 0;

	for (const struct step *step = steps; step < steps + COUNT_OF(steps); step++)
		if (step->is_zoom && !is_too_fine(step->column, slice) &&
		    (out ? step->column > per_column && !zoom : step->column < per_column))
			zoom = step->column;
	return zoom;
}

static const struct step *step_of(const struct scale *scale)
{
	const struct step *step = steps;

	while (step + 1 < steps + COUNT_OF(steps) && step->column < scale->per_column)
		step++;
	return step;
}

uint64_t scale_mark(const struct scale *scale)
{
	return step_of(scale)->mark;
}

uint64_t scale_stride(const struct scale *scale)
{
	return step_of(scale)->stride;
}

void scale_label(struct buffer *out, const struct scale *scale)
{
	uint64_t length = scale->per_column;

	if (length < MINUTE)
		buffer_printf(out, _("%d s"), (int)(length / SECOND));
	else if (length < HOUR)
		buffer_printf(out, _("%d min"), (int)(length / MINUTE));
	else if (length < DAY)
		buffer_printf(out, _("%d h"), (int)(length / HOUR));
	else
		buffer_printf(out, _("%d d"), (int)(length / DAY));
}

static uint64_t start_of(const struct scale *scale, int column)
{
	return (uint64_t)MAX(scale->start + column * (int64_t)scale->per_column, 0);
}

struct span scale_span(const struct scale *scale)
{
	return (struct span){ start_of(scale, 0), start_of(scale, scale->columns) };
}

struct span scale_column(const struct scale *scale, int column)
{
	return (struct span){ start_of(scale, column), start_of(scale, column + 1) };
}

/* From -1, for any earlier time, to scale->columns, for any later one. */
static int column_at(const struct scale *scale, uint64_t time)
{
	int64_t since = (int64_t)time - scale->start;

	return since < 0 ? -1 : (int)MIN(since / (int64_t)scale->per_column, scale->columns);
}

/* At each end, that part of a column or of a shorter span is left out. */
static struct column_range columns_within(const struct scale *scale, struct span span, int part)
{
	if (!span_length(span))
		return (struct column_range){ 0, -1 };
	uint64_t slack = (MIN(span_length(span), scale->per_column) - 1) / (uint64_t)part;
	int first = column_at(scale, span.from + slack),
	    last = column_at(scale, span.to - 1 - slack);

	return (struct column_range){ MAX(first, 0), MIN(last, scale->columns - 1) };
}

struct column_range scale_columns_of(const struct scale *scale, struct span span)
{
	return columns_within(scale, span, SLIVER_PART);
}

/* A slice counts for the columns whose middle it has, or else for the one that has its middle. */
static void raise_columns(const struct scale *scale, const struct timeline_point *point,
			  struct column *columns)
{
	struct column_range range = columns_within(scale, point->span, 2);

	for (int i = range.first; i <= range.last; i++)
		columns[i].height = MAX(columns[i].height, timeline_height(point));
}

static void measure_heights(const struct scale *scale, const struct result *result,
			    struct column_rules rules, struct column *columns)
{
	bool averages = rules.averages && scale->per_column >= LEAST_AVERAGED_COLUMN;
	const struct timeline_point *points = result->timeline.items;
	struct span shown = scale_span(scale);
	size_t count = result->timeline.count;

	for (size_t i = slice_index(result, shown.from);
	     i < count && points[i].span.from < shown.to;) {
		struct timeline_point joined = points[i++];

		/* The next slice joins unless a gap or a full minute lies between them. */
		for (; averages && i < count && points[i].span.from == joined.span.to &&
		       ((int64_t)span_middle(points[i].span) - scale->start) / (int64_t)MINUTE ==
			       ((int64_t)span_middle(joined.span) - scale->start) / (int64_t)MINUTE;
		     i++) {
			joined.span.to = points[i].span.to;
			amount_add(&joined.amount, &points[i].amount);
		}
		if (span_length(joined.span) >= rules.shortest || count == 1)
			raise_columns(scale, &joined, columns);
	}
}

double scale_measure(const struct scale *scale, const struct result *result,
		     struct column_rules rules, struct column *columns)
{
	struct span kept = slices_extent(result);
	double tallest = 0;

	measure_heights(scale, result, rules, columns);
	for (int i = 0; i < scale->columns; i++) {
		struct span whole = scale_column(scale, i);
		struct span span = { MAX(whole.from, kept.from), MIN(whole.to, kept.to) };
		uint64_t missing = time_in_gaps(result, span);
		bool is_blank = columns[i].height <= 0;

		if (is_blank &&
		    (2 * missing > span_length(span) || whole.to <= rules.watched_since))
			columns[i].cover = COLUMN_IS_GAP;
		else if (missing >= MAX(LEAST_GAP, scale->per_column / LEAST_GAP_PART))
			columns[i].cover = COLUMN_HAS_GAP;
		tallest = MAX(tallest, columns[i].height);
	}
	/* The ends of a gap that has columns of its own need no marks. */
	for (int i = 0; i < scale->columns; i++)
		if (columns[i].cover == COLUMN_HAS_GAP &&
		    ((i && columns[i - 1].cover == COLUMN_IS_GAP) ||
		     (i + 1 < scale->columns && columns[i + 1].cover == COLUMN_IS_GAP)))
			columns[i].cover = COLUMN_RECORDED;
	return tallest;
}
