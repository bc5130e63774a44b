#include "ui/views/table_draw.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "ui/pen.h"
#include "ui/scrolling.h"
#include "ui/shorten.h"

enum {
	FIGURE_WIDTH = 7,
	GAP = 2,
	WIDEST_KEY = 28,
	NARROWEST_KEY = 8,
	ROOM_FOR_NAME = 26,    /* other columns shrink to leave the last this much */
	ROOM_FOR_LEADERS = 20, /* more, if they follow the name */
	MARK_WIDTH = 4,        /* "[k] " */
};

struct layout {
	const struct table_lines *lines;
	struct sort_keys columns; /* a hierarchy has only one */
	int widths[KEY_COUNT];    /* of all but the last */
	struct figures figures;
	int figure_widths[FIGURE_COUNT];
	bool trend;
	int hidden_depth; /* levels that are scrolled off to the left */
	int first, end;   /* of the visible rows */
};

static int measure_key(const struct layout *layout, enum sort_key key)
{
	int width = text_width(sort_key_title(key));

	for (int i = layout->first; i < layout->end; i++) {
		auto_buffer struct buffer label = { 0 };

		if (sort_keys_have(&layout->lines->visible.items[i].row->keys, key))
			label_key(&label, layout->lines->visible.items[i].row, key);
		width = MAX(width, text_width(buffer_text(&label)));
	}
	return MIN(width, WIDEST_KEY);
}

static int *widest_key(struct layout *layout)
{
	int *widest = layout->widths;

	for (size_t i = 1; i + 1 < layout->columns.count; i++)
		if (layout->widths[i] > *widest)
			widest = &layout->widths[i];
	return widest;
}

static struct layout lay_out(const struct ui *ui, const struct table_lines *lines)
{
	struct layout layout = { lines, ui->query.keys, .first = lines->top,
				 .end = MIN((int)lines->visible.count,
					    lines->top + ui->body.height - 1) };
	struct columns columns = ui->settings->columns;
	int room = COLS - GAP;

	columns.longest |= query_is_of_waits(&ui->query) && !columns.chosen.count;
	if (!shape_has_keys(ui->query.shape))
		layout.columns = FUNCTION_KEYS;
	else if (ui->query.shape == SHAPE_HIERARCHY)
		layout.columns.count = 1;
	layout.figures = figures_shown(&columns, ui->result, &ui->query);
	for (size_t i = 0; i < layout.figures.count; i++) {
		layout.figure_widths[i] =
			figure_width(&columns, i, ui->result, &ui->query,
				     FIGURE_WIDTH + (layout.figures.items[i] == FIGURE_CHANGE));
		room -= layout.figure_widths[i];
	}
	for (size_t i = 0; i + 1 < layout.columns.count; i++) {
		int fixed = columns.widths[layout.figures.count + i];

		layout.widths[i] = fixed ? fixed : measure_key(&layout, layout.columns.keys[i]);
		room -= layout.widths[i] + GAP;
	}
	layout.trend = ui->query.trends && !columns.chosen.count &&
		       room - TREND_LENGTH - GAP >=
			       ROOM_FOR_NAME + (ui->query.leaders ? 2 * ROOM_FOR_LEADERS : 0);
	room -= layout.trend ? TREND_LENGTH + GAP : 0;
	for (; room < ROOM_FOR_NAME; room++) {
		int *widest = widest_key(&layout);

		if (*widest <= NARROWEST_KEY)
			break;
		--*widest;
	}
	if (lines->visible.count)
		layout.hidden_depth = MAX(0, (int)lines->visible.items[lines->cursor].row->depth -
						     MAX(0, room) / 3);
	return layout;
}

static void draw_titles(const struct ui *ui, const struct layout *layout)
{
	struct pen pen = pen_for_line(&ui->theme, ui->body.top);

	pen.base = A_BOLD;
	for (size_t i = 0; i < layout->figures.count; i++)
		pen_write_right(&pen,
				figure_title(layout->figures.items[i], ui->result, &ui->query),
				layout->figure_widths[i], A_NORMAL);
	pen.x += GAP;
	if (layout->trend)
		pen_write_left(&pen, _("Trend"), TREND_LENGTH + GAP, A_NORMAL);
	for (size_t i = 0; i + 1 < layout->columns.count; i++) {
		pen_write_left(&pen, sort_key_title(layout->columns.keys[i]), layout->widths[i],
			       A_NORMAL);
		pen.x += GAP;
	}
	if (ui->query.shape == SHAPE_NEIGHBOURS)
		pen_printf(&pen, A_NORMAL, _("Callers %s and callees %s"), ui->theme.up,
			   ui->theme.down);
	else if (!shape_has_keys(ui->query.shape))
		pen_write(&pen,
			  ui->query.shape == SHAPE_TOP_DOWN ? _("Calls, top-down")
							    : _("Callers, bottom-up"),
			  A_NORMAL);
	else
		for (size_t i = layout->columns.count - 1; i < ui->query.keys.count; i++)
			pen_printf(&pen, A_NORMAL, "%s%s", sort_key_title(ui->query.keys.keys[i]),
				   i + 1 < ui->query.keys.count ? " / " : "");
}

static attr_t figure_style(const struct ui *ui, const struct row *row, enum figure figure)
{
	if (figure == FIGURE_CHANGE)
		return theme_change(&ui->theme, row_change(ui->result, &ui->query, row));
	if (figure == FIGURE_SELF || figure == FIGURE_TOTAL)
		return theme_heat(&ui->theme,
				  result_percent(ui->result,
						 figure == FIGURE_SELF ? &row->self : &row->total));
	return A_NORMAL;
}

static void draw_trend(struct pen *pen, const struct row *row)
{
	auto_buffer struct buffer bars = { 0 };
	float tallest = 0;

	for (size_t i = 0; i < TREND_LENGTH; i++)
		tallest = MAX(tallest, row->trend[i]);
	for (size_t i = 0; i < TREND_LENGTH; i++)
		buffer_add(&bars, theme_bar(pen->theme, row->trend[i], tallest));
	pen_write_left(pen, bars.bytes, TREND_LENGTH + GAP, A_DIM);
}

static void draw_key(struct pen *pen, const struct row *row, enum sort_key key, int width,
		     attr_t style)
{
	auto_buffer struct buffer label = { 0 }, fitted = { 0 };

	if (sort_keys_have(&row->keys, key))
		label_key_in_full(&label, row, key);
	if (key == KEY_SYMBOL && label.length && row->facts.kind != CODE_LABEL &&
	    row->facts.kind != CODE_WORK) {
		buffer_append(&fitted, label.bytes, MARK_WIDTH);
		shorten_function(&fitted, &row->facts, width - MARK_WIDTH, pen->theme->ellipsis);
	}
	pen_write_left(pen, buffer_text(fitted.length ? &fitted : &label), width, style);
}

/* The caller and, if there is room, what most of its waits were on and who ended them. */
static void draw_caller_and_leaders(struct pen *pen, const struct row *row)
{
	auto_buffer struct buffer caller = { 0 }, waker = { 0 }, resource = { 0 }, fitted = { 0 };
	const char *ellipsis = pen->theme->ellipsis;

	if (*row->main_waker && *row->main_waker != '[') {
		buffer_add(&waker, _(" by "));
		text_clean(&waker, row->main_waker);
	}
	shorten_function(&caller, &row->facts,
			 MAX(pen_room(pen) - text_width(buffer_text(&waker)),
			     MIN(pen_room(pen), ROOM_FOR_NAME)),
			 ellipsis);
	pen_write(pen, buffer_text(&caller), A_NORMAL);
	/* The futex on which a runtime sleeps means nothing. */
	text_clean(&resource, row->facts.reason == REASON_TIMER ? "" : row->main_resource);
	int room = pen_room(pen) - text_width(buffer_text(&waker)) - text_width(_(" on "));

	if (resource.length && room >= MIN(NARROWEST_KEY, text_width(resource.bytes))) {
		shorten_start(&fitted, resource.bytes, room, ellipsis);
		pen_printf(pen, A_DIM, "%s%s", _(" on "), fitted.bytes);
	}
	if (text_width(buffer_text(&waker)) <= pen_room(pen))
		pen_write(pen, buffer_text(&waker), A_DIM);
	pen_fill(pen, pen->end, A_NORMAL);
}

static void draw_branch(const struct ui *ui, const struct layout *layout, struct pen *pen,
			const struct table_line *line)
{
	const struct row *row = line->row;
	const struct theme *theme = &ui->theme;
	const char *mark = !row->has_children ? " "
			   : line->unfolded   ? theme->unfolded
					      : theme->folded;

	if (row->role == ROW_CALLER || row->role == ROW_CALLEE)
		pen_printf(pen, A_DIM, "  %s ", row->role == ROW_CALLER ? theme->up : theme->down);
	if (row_role_is_neighbour(row->role) ||
	    (row->role == ROW_GROUP && ui->query.shape == SHAPE_LIST))
		return;
	int depth =
		MAX(0, (int)row->depth - layout->hidden_depth) * (row->role == ROW_GROUP ? 2 : 1);

	pen_fill(pen, pen->x + MIN(depth, pen_room(pen) / 2), A_NORMAL);
	pen_printf(pen, A_DIM, "%s ", mark);
}

static void draw_row(const struct ui *ui, const struct layout *layout, int index)
{
	const struct row *row = layout->lines->visible.items[index].row;
	struct pen pen = pen_for_line(&ui->theme, ui->body.top + 1 + index - layout->first);

	if (index == layout->lines->cursor)
		pen.base = A_REVERSE;
	else if (ui->result->compared && !row_change(ui->result, &ui->query, row).significant)
		pen.base = A_DIM;
	for (size_t i = 0; i < layout->figures.count; i++) {
		enum figure figure = layout->figures.items[i];
		auto_buffer struct buffer label = { 0 };

		figure_label(&label, figure, ui->result, &ui->query, row, 1);
		pen_write_right(&pen, buffer_text(&label), layout->figure_widths[i],
				figure_style(ui, row, figure));
	}
	pen_fill(&pen, pen.x + GAP, A_NORMAL);
	if (layout->trend)
		draw_trend(&pen, row);
	for (size_t i = 0; i + 1 < layout->columns.count; i++) {
		draw_key(&pen, row, layout->columns.keys[i], layout->widths[i], A_NORMAL);
		pen_fill(&pen, pen.x + GAP, A_NORMAL);
	}
	draw_branch(ui, layout, &pen, &layout->lines->visible.items[index]);
	if (ui->query.leaders && row->role == ROW_GROUP && sort_keys_name_caller(&row->keys))
		draw_caller_and_leaders(&pen, row);
	else
		draw_key(&pen, row, row->keys.keys[row->keys.count - 1], pen_room(&pen),
			 row->role == ROW_FOCUS ? A_BOLD : A_NORMAL);
}

void table_draw(const struct ui *ui, struct table_lines *lines)
{

	lines->top = scroll_to_cursor(lines->top, lines->cursor, (int)lines->visible.count,
				      MAX(1, ui->body.height - 1));
	struct layout layout = lay_out(ui, lines);

	draw_titles(ui, &layout);
	for (int index = layout.first; index < layout.end; index++)
		draw_row(ui, &layout, index);
}
