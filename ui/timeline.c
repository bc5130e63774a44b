#include "ui/timeline.h"

#include "base/i18n.h"
#include "base/text.h"
#include "ui/pen.h"
#include "ui/ruler.h"
#include "ui/slices.h"
#include "ui/store_remarks.h"

enum {
	CLOCK_WIDTH = 9,
	LEGEND_WIDTH = 9,
	DATE_WIDTH = 11,
	BRACKETS = 2,
	LEAST_WIDTH_WITH_MARGINS = 50,
	LEAST_HEIGHT_WITH_RULER = 12,
};

static uint64_t present_of(const struct engine_status *status, struct span window)
{
	return MAX(status->ended ? status->now : status->closed_until, window.to);
}

/* A run's timeline reaches to the present and to the baseline. In a store those may be weeks off.
 */
static struct scale_request describe(const struct ui *ui, const struct engine_status *status,
				     struct span window)
{
	struct scale_request request = { .zoom = ui->timeline.zoom };
	struct span baseline = ui->window.baseline;

	if (!status->is_stored) {
		request.window = window;
		request.kept.to = request.context.to = present_of(status, window);
		request.context.from = subtract_or_zero(window.from, span_length(window));
		if (span_length(baseline))
			request.context.from = MIN(request.context.from, baseline.from);
		return request;
	}
	struct span kept = { MIN(slices_extent(ui->result).from, status->now), status->now };

	window = (struct span){ CLAMP(window.from, kept.from, kept.to),
				CLAMP(window.to, kept.from, kept.to) };
	uint64_t around = span_length(window) / 2, middle = span_middle(window);

	request.kept = kept;
	request.window = window;
	request.context = (struct span){ MAX(subtract_or_zero(window.from, around), kept.from),
					 MIN(window.to + around, kept.to) };
	request.slice = span_length(slice_near(ui->result, middle));
	request.phase = local_reading(wall_clock_at(&status->clock, middle)) - middle;
	return request;
}

/* The ruler takes a line from the view, so a short run has only a clock at each end. */
static struct timeline lay_out(const struct ui *ui, const struct engine_status *status,
			       struct span window)
{
	struct scale_request request = describe(ui, status, window);
	struct timeline timeline = ui->timeline;
	bool has_margins = COLS >= LEAST_WIDTH_WITH_MARGINS;

	timeline.x = has_margins ? CLOCK_WIDTH : 0;
	request.columns =
		MAX(1, COLS - BRACKETS - (has_margins ? 2 * CLOCK_WIDTH + LEGEND_WIDTH : 0));
	timeline.scale = scale_choose(&request, &ui->timeline.scale);
	timeline.has_ruler = has_margins && LINES >= LEAST_HEIGHT_WITH_RULER &&
			     (status->is_stored || timeline.zoom != ZOOM_TO_WINDOW ||
			      timeline.scale.per_column >= MINUTE);
	if (timeline.has_ruler) {
		timeline.x = DATE_WIDTH;
		request.columns = COLS - DATE_WIDTH - BRACKETS;
		timeline.scale = scale_choose(&request, &ui->timeline.scale);
	}
	return timeline;
}

struct span timeline_span_for(const struct ui *ui, const struct engine_status *status,
			      struct span window)
{
	struct timeline timeline = lay_out(ui, status, window);

	return scale_span(&timeline.scale);
}

void timeline_arrange(struct ui *ui)
{
	bool is_stored = ui->status.is_stored;

	ui->timeline =
		lay_out(ui, &ui->status, is_stored ? ui->query.window : ui->result->window.span);
	/* A filtered store has amounts only where they were asked for. */
	ui->stale |=
		is_stored && !span_equal(scale_span(&ui->timeline.scale), ui->query.timeline_span);
}

static bool has_column(struct column_range range, int column)
{
	return column >= range.first && column <= range.last;
}

/* What the two lines have in common. */
struct picture {
	struct column *columns;
	double tallest;
	uint64_t present;
	int used; /* the columns up to the present */
	struct column_range window;
};

static struct column_range window_columns(const struct ui *ui)
{
	return scale_columns_of(&ui->timeline.scale, ui_shown_span(ui));
}

/* The brackets push what follows them to the right. */
static int x_of(const struct ui *ui, struct column_range window, int column)
{
	bool has_brackets = window.first <= window.last;

	return ui->timeline.x + column +
	       (has_brackets ? (column >= window.first) + (column > window.last) : 0);
}

static void draw_bars(const struct ui *ui, const struct picture *picture, struct pen *pen)
{
	struct column_range baseline = scale_columns_of(&ui->timeline.scale, ui->query.baseline);

	for (int i = 0; i < picture->used; i++) {
		const struct column *column = &picture->columns[i];
		bool inside = has_column(picture->window, i),
		     is_gap = column->cover == COLUMN_IS_GAP;

		if (inside && i == picture->window.first)
			pen_write(pen, "[", A_BOLD);
		pen_write(pen,
			  is_gap ? ui->theme.gap
				 : theme_bar(&ui->theme, column->height, picture->tallest),
			  (is_gap   ? A_DIM
			   : inside ? theme_warning(&ui->theme)
				    : A_NORMAL) |
				  (has_column(baseline, i) ? A_UNDERLINE : 0));
		if (inside && i == picture->window.last)
			pen_write(pen, "]", A_BOLD);
	}
}

static bool would_hide_gap(const struct picture *picture, int column, int width)
{
	for (int i = column; i < MIN(column + width, picture->used); i++)
		if (picture->columns[i].cover == COLUMN_HAS_GAP)
			return true;
	return false;
}

/* Returns how many had room. */
static int draw_marks(const struct ui *ui, const struct picture *picture,
		      const ruler_mark_vec *marks, struct pen pen, bool spares_gaps)
{
	int drawn = 0;

	vec_foreach(mark, marks) {
		int x = x_of(ui, picture->window, mark->column),
		    width = 1 + text_width(mark->label);

		if (x < pen.x || x + width > pen.end ||
		    (spares_gaps && would_hide_gap(picture, mark->column, width)))
			continue;
		pen.x = x;
		pen_printf(&pen, A_DIM, "%s%s", ui->theme.mark, mark->label);
		drawn++;
	}
	return drawn;
}

/* A gap that is too short to take a whole column is shown here, below that column's bar. */
static void draw_ruler(const struct ui *ui, const struct picture *picture, int y)
{
	const struct scale *scale = &ui->timeline.scale;
	struct pen pen = pen_for_line(&ui->theme, y);
	uint64_t start = wall_clock_at(&ui->status.clock, scale_span(scale).from);
	ruler_mark_vec marks = { 0 };

	pen_write_left(&pen, local_date(start).text, DATE_WIDTH, A_DIM);
	for (int i = 0; i < picture->used; i++) {
		struct pen at = pen;

		at.x = x_of(ui, picture->window, i);
		if (picture->columns[i].cover == COLUMN_HAS_GAP)
			pen_write(&at, ui->theme.gap, A_DIM);
	}
	ruler_find_marks(scale, &ui->status.clock, scale->columns, &marks);
	if (draw_marks(ui, picture, &marks, pen, true) < 2)
		draw_marks(ui, picture, &marks, pen, false);
	vec_free(&marks);
}

static struct clock_text clock_at(const struct ui *ui, uint64_t time)
{
	return local_clock(wall_clock_at(&ui->status.clock, time));
}

/* The bars have the length of a column before them, or else two clocks and then that length. */
static void draw_bars_with_margins(const struct ui *ui, const struct picture *picture, int y)
{
	const struct timeline *timeline = &ui->timeline;
	struct pen pen = pen_for_line(&ui->theme, y);
	auto_buffer struct buffer length = { 0 };

	scale_label(&length, &timeline->scale);
	auto_free char *legend = xasprintf(_("%s/col"), length.bytes);

	pen_write_left(&pen,
		       timeline->has_ruler ? legend
					   : clock_at(ui, scale_span(&timeline->scale).from).text,
		       timeline->x, A_DIM);
	draw_bars(ui, picture, &pen);
	if (timeline->has_ruler || !timeline->x)
		return;
	pen_printf(&pen, A_DIM, " %s", clock_at(ui, picture->present).text);
	pen_write_last(&pen, legend, A_DIM);
}

int timeline_draw(struct ui *ui, int y)
{
	const struct timeline *timeline = &ui->timeline;
	const struct scale *scale = &timeline->scale;
	auto_free struct column *columns = xcalloc((size_t)scale->columns, sizeof *columns);
	struct column_rules rules = { ui->window.tick / 2, ui->status.is_stored,
				      query_is_of_waits(&ui->query) ? ui->waits_since : 0 };
	struct picture picture = {
		columns,
		scale_measure(scale, ui->result, rules, columns),
		MIN(present_of(&ui->status, ui->result->window.span), scale_span(scale).to),
		.window = window_columns(ui),
	};

	while (picture.used < scale->columns &&
	       scale_column(scale, picture.used).from < picture.present)
		picture.used++;
	picture.window.last = MIN(picture.window.last, picture.used - 1);
	ui->timeline.y = y;
	draw_bars_with_margins(ui, &picture, y);
	if (timeline->has_ruler && ui->result->timeline.count)
		draw_ruler(ui, &picture, y + 1);
	return 1 + timeline->has_ruler;
}

bool timeline_has_line(const struct ui *ui, int y)
{
	return ui->timeline.y >= 0 && y >= ui->timeline.y &&
	       y <= ui->timeline.y + ui->timeline.has_ruler;
}

/* A bracket counts as the column that it encloses. */
static struct span time_at(const struct ui *ui, int x)
{
	const struct scale *scale = &ui->timeline.scale;
	struct column_range window = window_columns(ui);
	int column = x - ui->timeline.x;

	if (window.first <= window.last) {
		column -= column > window.first;
		column -= column > window.last;
	}
	return scale_column(scale, CLAMP(column, 0, scale->columns - 1));
}

void timeline_press(struct ui *ui, int x)
{
	ui->timeline.pressed_at = x;
}

void timeline_release(struct ui *ui, int x)
{
	int from = ui->timeline.pressed_at;
	uint64_t length = ui->window.length, step = ui->timeline.scale.per_column;

	if (from < 0)
		return;
	struct span span = { time_at(ui, MIN(from, x)).from, time_at(ui, MAX(from, x)).to };

	ui->timeline.pressed_at = -1;
	ui->message[0] = '\0';
	if (say_if_gap(ui, span))
		return;
	/* A snapshot opens with all of it, which no click could move. */
	if (ui->status.is_stored && length >= span_length(slices_extent(ui->result)))
		length = step;
	if (from == x && length > step) {
		span.from = subtract_or_zero(span.from, (length - step) / 2 / step * step);
		span.to = span.from + length;
	}
	span.to = MIN(span.to, ui->status.closed_until);
	time_window_choose(&ui->window, ui->result, span);
	ui->stale = true;
}
