#include "ui/views/table_draw.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/shorten.h"
#include "ui/pen.h"
#include "ui/scrolling.h"

static void draw_titles(const struct ui *ui, const struct table_layout *layout)
{
	struct pen pen = pen_for_line(&ui->theme, ui->body.top);

	if (!shape_has_keys(ui->query.shape))
		pen_mark_hidden(&pen, layout->first,
				(int)layout->lines->visible.count - layout->end);
	pen.base = A_BOLD;
	for (size_t i = 0; i < layout->figures.count; i++)
		pen_write_right(&pen,
				figure_title(layout->figures.items[i], ui->result, &ui->query),
				layout->figure_widths[i], A_NORMAL);
	pen.x += COLUMN_GAP;
	if (layout->trend)
		pen_write_left(&pen, _("Trend"), TREND_LENGTH + COLUMN_GAP, A_NORMAL);
	for (size_t i = 0; i + 1 < layout->columns.count; i++) {
		pen_write_left(&pen, sort_key_title(layout->columns.keys[i]), layout->widths[i],
			       A_NORMAL);
		pen.x += COLUMN_GAP;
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

static void draw_trend(struct pen *pen, const struct row *row, size_t length)
{
	auto_buffer struct buffer bars = { 0 };
	float tallest = 0;

	for (size_t i = 0; i < length; i++)
		tallest = MAX(tallest, row->trend[i]);
	for (size_t i = 0; i < length; i++)
		buffer_add(&bars, theme_bar(pen->theme, row->trend[i], tallest));
	pen_write_left(pen, buffer_text(&bars), TREND_LENGTH + COLUMN_GAP, A_DIM);
}

/* The hosts of an inlined function get a half of the room, or what its name leaves. */
static void fit_function(struct buffer *out, const struct row *row, int width, const char *ellipsis)
{
	auto_buffer struct buffer hosts = { 0 }, name = { 0 };

	label_hosts(&hosts, row);
	shorten_function(&name, &row->facts,
			 width - MIN(text_width(buffer_text(&hosts)), width / 2), ellipsis);
	buffer_add(out, buffer_text(&name));
	shorten_end(out, buffer_text(&hosts), width - text_width(buffer_text(&name)), ellipsis);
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
		fit_function(&fitted, row, width - MARK_WIDTH, pen->theme->ellipsis);
	} else if (key == KEY_TID || key == KEY_TGID) {
		shorten_task(&fitted, buffer_text(&label), width, pen->theme->ellipsis);
	}
	pen_write_left(pen, buffer_text(fitted.length ? &fitted : &label), width, style);
}

static void draw_chain(const struct ui *ui, const struct table_layout *layout, struct pen *pen,
		       const struct tree_line *line)
{
	auto_buffer struct buffer label = { 0 };

	tree_lines_label_chain(&label, &layout->lines->tree, ui, line, pen_room(pen));
	pen_write_left(pen, buffer_text(&label), pen_room(pen), A_DIM);
}

static void draw_thin_branches(struct pen *pen, unsigned count)
{
	pen_printf(pen, A_DIM, _("(%u thin branches)"), count);
	pen_fill(pen, pen->end, A_NORMAL);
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

static void draw_branch(const struct ui *ui, const struct table_layout *layout, struct pen *pen,
			const struct table_line *line)
{
	const struct row *row = line->tree.row;
	const struct theme *theme = &ui->theme;
	int indentation = table_indentation(ui, &line->tree, layout->hidden_depth);
	const char *mark = row->role == ROW_CALLER                      ? theme->up
			   : row->role == ROW_CALLEE                    ? theme->down
			   : line->thin_branches > 1                    ? theme->folded
			   : !row->has_children                         ? " "
			   : line->unfolded && !line->tree.chain_length ? theme->unfolded
									: theme->folded;

	if (!indentation)
		return;
	pen_fill(pen, pen->x + MIN(indentation - 2, pen_room(pen) / 2), A_NORMAL);
	pen_printf(pen, A_DIM, "%s ", mark);
}

static void draw_row(const struct ui *ui, const struct table_layout *layout, int index)
{
	const struct table_line *line = &layout->lines->visible.items[index];
	const struct row thin = { .role = ROW_FRAME, .total = line->thin_total };
	const struct row *row = line->thin_branches > 1 ? &thin : line->tree.row;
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
	pen_fill(&pen, pen.x + COLUMN_GAP, A_NORMAL);
	if (layout->trend)
		draw_trend(&pen, row, ui->result->trend_length);
	for (size_t i = 0; i + 1 < layout->columns.count; i++) {
		draw_key(&pen, row, layout->columns.keys[i], layout->widths[i], A_NORMAL);
		pen_fill(&pen, pen.x + COLUMN_GAP, A_NORMAL);
	}
	draw_branch(ui, layout, &pen, line);
	if (line->thin_branches > 1)
		draw_thin_branches(&pen, line->thin_branches);
	else if (line->tree.chain_length)
		draw_chain(ui, layout, &pen, &line->tree);
	else if (ui->query.leaders && row->role == ROW_GROUP && sort_keys_name_caller(&row->keys))
		draw_caller_and_leaders(&pen, row);
	else
		draw_key(&pen, row, row->keys.keys[row->keys.count - 1], pen_room(&pen),
			 row->role == ROW_FOCUS ? A_BOLD : A_NORMAL);
}

void table_draw(const struct ui *ui, struct table_lines *lines)
{
	lines->top = scroll_to_cursor(lines->top, lines->cursor, (int)lines->visible.count,
				      MAX(1, ui->body.height - 1));
	struct table_layout layout = table_lay_out(ui, lines);

	draw_titles(ui, &layout);
	for (int index = layout.first; index < layout.end; index++)
		draw_row(ui, &layout, index);
}
