#include "ui/views/lanes_draw.h"

#include "api/task_names.h"
#include "base/i18n.h"
#include "base/text.h"
#include "report/shorten.h"
#include "report/time_labels.h"
#include "ui/pen.h"
#include "ui/scrolling.h"

int lanes_margin(void)
{
	return MIN(COLS / 4, 26);
}

int lanes_width(void)
{
	return MAX(COLS - lanes_margin(), 1);
}

int lanes_height(const struct ui *ui)
{
	return ui->body.height - 3;
}

static bool are_alike(struct lane_cell a, struct lane_cell b)
{
	return a.reason == b.reason && MIN(a.fill, LANE_PARTLY) == MIN(b.fill, LANE_PARTLY);
}

struct lane_stretch lane_stretch_at(const struct result *result, struct lane_cursor cursor)
{
	const struct lanes *lanes = &result->lanes;
	const struct lane_cell *cells = lanes->all.items[cursor.lane].cells;
	struct lane_stretch stretch = { cursor.column, cursor.column + 1,
					.cell = cells[cursor.column] };

	while (stretch.from && are_alike(cells[stretch.from - 1], stretch.cell))
		stretch.from--;
	while (stretch.to < (int)lanes->columns && are_alike(cells[stretch.to], stretch.cell))
		stretch.to++;
	stretch.span = (struct span){
		lane_column(result->window.span, lanes->columns, (size_t)stretch.from).from,
		lane_column(result->window.span, lanes->columns, (size_t)stretch.to - 1).to,
	};
	return stretch;
}

static void draw_axis(const struct ui *ui)
{
	struct pen pen = pen_for_line(&ui->theme, ui->body.top);
	struct span window = ui_shown_span(ui);
	uint64_t from = wall_clock_at(&ui->status.clock, window.from);
	struct clock_text (*spell)(uint64_t, uint64_t) =
		ui->status.is_stored ? local_moment : local_exact_moment;
	auto_buffer struct buffer step = { 0 };

	pen_write_left(&pen, sort_key_title(KEY_TID), lanes_margin(), A_BOLD);
	pen_write(&pen, spell(from, clock_read(CLOCK_REALTIME)).text, A_BOLD);
	pen_write_last(&pen, spell(wall_clock_at(&ui->status.clock, window.to), from).text, A_BOLD);
	label_duration(&step, span_length(window) / MAX(ui->result->lanes.columns, 1));
	auto_free char *scale = xasprintf(_("a column is %s"), step.bytes);

	pen.x += MAX(1, (pen_room(&pen) - text_width(scale)) / 2);
	pen_write(&pen, scale, A_DIM);
}

static void draw_name(struct pen *pen, const struct facts *facts, attr_t style)
{
	auto_buffer struct buffer name = { 0 }, fitted = { 0 };
	auto_free char *id = xasprintf(" %d", facts->tid);
	int width = lanes_margin() - 1;

	text_clean(&name, facts->comm);
	shorten_end(&fitted, buffer_text(&name), MAX(width - text_width(id), 1),
		    pen->theme->ellipsis);
	buffer_add(&fitted, id);
	pen_write_left(pen, fitted.bytes, width, style);
	pen->x++;
}

static void draw_lane(const struct ui *ui, const struct lane_cursor *cursor, int index)
{
	const struct lane *lane = &ui->result->lanes.all.items[index];
	struct pen pen = pen_for_line(&ui->theme, ui->body.top + 1 + index - cursor->top);
	bool is_chosen = index == cursor->lane;
	struct lane_stretch stretch =
		is_chosen ? lane_stretch_at(ui->result, *cursor) : (struct lane_stretch){ 0 };

	draw_name(&pen, &lane->facts, is_chosen ? A_REVERSE : A_NORMAL);
	for (int column = 0; column < (int)ui->result->lanes.columns; column++) {
		attr_t style = theme_lane(&ui->theme, lane->cells[column]);

		if (column >= stretch.from && column < stretch.to)
			style |= column == cursor->column ? A_REVERSE : A_UNDERLINE;
		pen_write(&pen, (char[]){ lane_mark(lane->cells[column]), '\0' }, style);
	}
}

/* A terminal without styles shows the cursor by this line alone. */
static void draw_pointer(const struct ui *ui, struct lane_cursor cursor, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	struct lane_stretch stretch = lane_stretch_at(ui->result, cursor);
	auto_buffer struct buffer text = { 0 };
	int x = lanes_margin() + cursor.column;

	text_clean(&text, ui->result->lanes.all.items[cursor.lane].facts.comm);
	buffer_printf(&text, ": %s, ", lane_meaning(stretch.cell));
	label_duration(&text, span_length(stretch.span));
	if (x > text_width(text.bytes)) {
		pen.x = x - text_width(text.bytes) - 1;
		pen_printf(&pen, A_NORMAL, "%s ^", text.bytes);
	} else {
		pen.x = x;
		pen_printf(&pen, A_NORMAL, "^ %s", text.bytes);
	}
}

void lanes_draw(const struct ui *ui, struct lane_cursor *cursor)
{
	const struct lanes *lanes = &ui->result->lanes;
	int page = MAX(1, lanes_height(ui)), count = (int)lanes->all.count;
	struct pen pen = pen_for_line(&ui->theme, ui->body.top + ui->body.height - 1);
	auto_buffer struct buffer legend = { 0 };

	draw_axis(ui);
	cursor->top = scroll_to_cursor(cursor->top, cursor->lane, count, page);
	int end = MIN(count, cursor->top + page);

	for (int index = cursor->top; index < end; index++)
		draw_lane(ui, cursor, index);
	if (!count || ui->body.height < 4)
		return;
	draw_pointer(ui, *cursor, ui->body.top + 1 + end - cursor->top);
	if (lanes->left_out)
		buffer_printf(&legend, _("%zu more need a zoom  "), lanes->left_out);
	label_lane_legend(&legend, lanes);
	pen_write(&pen, legend.bytes, A_DIM);
}
