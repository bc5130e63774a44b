#include "ui/views/annotation_draw.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/shorten.h"
#include "ui/pen.h"

#include <inttypes.h>

enum {
	SHARE_WIDTH = 8,
	MOST_LOOPS = 3,
};

static void draw_share(const struct ui *ui, struct pen *pen, const struct amount *amount,
		       double share)
{
	auto_buffer struct buffer label = { 0 };

	label_line_share(&label, amount, share);
	pen_write_right(pen, buffer_text(&label), SHARE_WIDTH, theme_heat(&ui->theme, share));
}

static void draw_titles(const struct ui *ui)
{
	const struct result *result = ui->result;
	struct pen pen = pen_for_line(&ui->theme, ui->body.top);
	uint64_t samples = result->listing.self.samples;

	pen.base = A_BOLD;
	pen_write_right(&pen, _("Self"), SHARE_WIDTH, A_NORMAL);
	if (ui->status.stacks)
		pen_write_right(&pen, _("Beneath"), SHARE_WIDTH, A_NORMAL);
	pen_printf(&pen, A_NORMAL,
		   ngettext("  of its %" PRIu64 " sample, %.1f%% of all",
			    "  of its %" PRIu64 " samples, %.1f%% of all", samples),
		   samples, result_percent(result, &result->listing.self));
}

/* A source line is inside the loops of the instruction below it. */
static unsigned loops_around(const struct listing *listing, const struct line *line)
{
	return line->kind == LINE_SOURCE && line < &vec_last(&listing->lines) ? line[1].loops
									      : line->loops;
}

static void draw_gutter(const struct ui *ui, struct pen *pen, int index, int cursor)
{
	const struct theme *theme = &ui->theme;
	const struct listing *listing = &ui->result->listing;
	int from = cursor, to = (int)listing->lines.items[from].jumps_to;
	const char *arrow = " ";

	for (unsigned loop = 0; loop < MOST_LOOPS; loop++)
		pen_write(pen,
			  loop < loops_around(listing, &listing->lines.items[index]) ? theme->loop
										     : " ",
			  A_DIM);
	if (to && index >= MIN(from, to) && index <= MAX(from, to))
		arrow = index == MIN(from, to)   ? theme->top_corner
			: index == MAX(from, to) ? theme->bottom_corner
						 : theme->line;
	pen_write(pen, arrow, A_BOLD);
	pen_write(pen, to && index == to ? theme->right : " ", A_BOLD);
}

static const char *direction(const struct theme *theme, const struct line *line, int index)
{
	if (line->jumps_to)
		return (int)line->jumps_to > index ? theme->down : theme->up;
	return line->target.dso ? theme->right : " ";
}

static void draw_source(const struct ui *ui, struct pen *pen, const struct line *line,
			const char *text)
{
	auto_buffer struct buffer position = { 0 }, fitted = { 0 };

	label_source_position(&position, line);
	if (!line->text) {
		pen_write(pen, position.bytes, A_DIM);
		return;
	}
	buffer_add(&fitted, "  ");
	shorten_end(&fitted, position.bytes,
		    MAX(pen_room(pen) / 3, pen_room(pen) - text_width(text) - 2),
		    ui->theme.ellipsis);
	pen_write_last(pen, fitted.bytes, A_DIM);
	pen_write(pen, text, theme_source(&ui->theme));
}

static void draw_line(const struct ui *ui, int y, int index, int cursor)
{
	const struct line *line = &ui->result->listing.lines.items[index];
	struct pen pen = pen_for_line(&ui->theme, y);
	auto_buffer struct buffer text = { 0 };

	pen.base = index == cursor ? A_REVERSE : A_NORMAL;
	label_line(&text, line);
	if (line->kind != LINE_REMARK) {
		draw_share(ui, &pen, &line->self, line_self_percent(ui->result, line));
		if (ui->status.stacks)
			draw_share(ui, &pen, &line->beneath,
				   line_beneath_percent(ui->result, line));
		pen_write(&pen, "  ", A_NORMAL);
	}
	if (line->kind == LINE_INSTRUCTION ||
	    (line->kind == LINE_SOURCE && ui->query.listing.mode == LISTING_MIXED &&
	     !ui->result->listing.lines.items[0].script))
		draw_gutter(ui, &pen, index, cursor);
	if (line->kind == LINE_INSTRUCTION) {
		pen_printf(&pen, line->is_target ? A_BOLD : A_DIM, "%8" PRIx64 "%c ", line->address,
			   line->is_target ? ':' : ' ');
		if (ui->settings->columns.bytes) {
			auto_buffer struct buffer bytes = { 0 };

			label_bytes(&bytes, line);
			pen_write(&pen, bytes.bytes, A_DIM);
		}
		pen_printf(&pen, A_NORMAL, "%s ", direction(&ui->theme, line, index));
	}
	if (line->kind == LINE_SOURCE)
		draw_source(ui, &pen, line, buffer_text(&text));
	else
		pen_write(&pen, buffer_text(&text),
			  line->kind == LINE_REMARK     ? theme_warning(&ui->theme)
			  : line->kind == LINE_FUNCTION ? A_BOLD
							: A_NORMAL);
	pen_fill(&pen, pen.end, A_NORMAL);
}

void annotation_draw(const struct ui *ui, int top, int cursor)
{
	int end = MIN((int)ui->result->listing.lines.count, top + ui->body.height - 1);

	draw_titles(ui);
	for (int index = top; index < end; index++)
		draw_line(ui, ui->body.top + 1 + index - top, index, cursor);
}
