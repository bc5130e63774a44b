#include "ui/timeline.h"

#include "ui/pen.h"

enum {
	CLOCK_WIDTH = 9,
	LEAST_WIDTH_WITH_CLOCKS = 40,
};

/* A column is one second, or as many as it takes to keep the window and the baseline in view. */
static void choose_scale(struct ui *ui, int x, int columns)
{
	static const uint64_t steps[] = { 1,   2,   5,   10,   20,   30,    60,
					  120, 300, 600, 1800, 3600, 21600, 86400 };
	struct span window = ui->result->window.span, baseline = ui->window.baseline;
	uint64_t present =
		MAX(ui->status.ended ? ui->status.now : ui->status.closed_until, window.to);
	uint64_t earliest = subtract_or_zero(window.from, span_length(window));
	struct timeline_scale *scale = &ui->scale;

	if (span_length(baseline))
		earliest = MIN(earliest, baseline.from);
	scale->x = x;
	scale->columns = columns;
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		scale->per_column = steps[i] * SECOND;
		scale->start = subtract_or_zero(roundup(present, scale->per_column),
						(uint64_t)columns * scale->per_column);
		if (scale->start <= earliest)
			break;
	}
}

static int column_of(const struct timeline_scale *scale, uint64_t time)
{
	return (int)MIN(subtract_or_zero(time, scale->start) / scale->per_column,
			(uint64_t)scale->columns);
}

/* Each column has the tallest of its slices, so that a spike shows at any scale. */
static double measure_columns(const struct ui *ui, double *heights)
{
	const struct timeline_scale *scale = &ui->scale;
	double tallest = 0;

	vec_foreach(point, &ui->result->timeline) {
		double height = timeline_height(point);
		bool too_short = span_length(point->span) < ui->window.tick / 2 &&
				 ui->result->timeline.count > 1;

		if (point->span.to <= scale->start || too_short)
			continue;
		for (int column = column_of(scale, point->span.from);
		     column <= column_of(scale, point->span.to - 1); column++)
			heights[column] = MAX(heights[column], height);
		tallest = MAX(tallest, height);
	}
	return tallest;
}

static bool covers(const struct timeline_scale *scale, struct span span, int column)
{
	return span_length(span) && column >= column_of(scale, span.from) &&
	       column <= column_of(scale, span.to - 1);
}

void timeline_draw(struct ui *ui, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	int margin = COLS >= LEAST_WIDTH_WITH_CLOCKS ? CLOCK_WIDTH : 0;
	const struct timeline_scale *scale = &ui->scale;
	struct span window = ui->result->window.span;

	choose_scale(ui, margin, MAX(1, COLS - 2 * margin - 2)); /* two are for the brackets */
	ui->scale.y = y;
	auto_free double *heights = xcalloc((size_t)scale->columns + 1, sizeof *heights);
	double tallest = measure_columns(ui, heights);
	uint64_t present = MAX(ui->status.closed_until, window.to);
	int used = MIN(scale->columns, column_of(scale, subtract_or_zero(present, 1)) + 1);

	if (margin)
		pen_write_left(&pen, ui_clock(ui, scale->start).text, margin, A_DIM);
	for (int column = 0; column < used; column++) {
		bool inside = covers(scale, window, column);

		if (inside && !covers(scale, window, column - 1))
			pen_write(&pen, "[", A_BOLD);
		pen_write(&pen, theme_bar(&ui->theme, heights[column], tallest),
			  (inside ? theme_warning(&ui->theme) : A_NORMAL) |
				  (covers(scale, ui->window.baseline, column) ? A_UNDERLINE : 0));
		if (inside && !covers(scale, window, column + 1))
			pen_write(&pen, "]", A_BOLD);
	}
	if (margin)
		pen_printf(&pen, A_DIM, " %s", ui_clock(ui, present).text);
}

static uint64_t time_at(const struct ui *ui, int x)
{
	const struct timeline_scale *scale = &ui->scale;
	struct span window = ui->result->window.span;
	int column = x - scale->x;

	/* The brackets push what follows them to the right. */
	column -= column > column_of(scale, window.from);
	column -= column > column_of(scale, subtract_or_zero(window.to, 1));
	return scale->start + (uint64_t)CLAMP(column, 0, scale->columns - 1) * scale->per_column;
}

void timeline_press(struct ui *ui, int x)
{
	ui->scale.pressed_at = x;
}

void timeline_release(struct ui *ui, int x)
{
	int from = ui->scale.pressed_at;
	uint64_t length = ui->window.length, step = ui->scale.per_column;
	struct span span = { time_at(ui, MIN(from, x)), time_at(ui, MAX(from, x)) + step };

	if (from < 0)
		return;
	if (from == x && length > step) {
		span.from = subtract_or_zero(span.from, (length - step) / 2 / step * step);
		span.to = span.from + length;
	}
	span.to = MIN(span.to, ui->status.closed_until);
	ui->scale.pressed_at = -1;
	time_window_choose(&ui->window, ui->result, span);
	ui->stale = true;
}
