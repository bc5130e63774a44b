#include "ui/layout.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "ui/footer.h"
#include "ui/header.h"
#include "ui/pen.h"
#include "ui/store_remarks.h"
#include "ui/timeline.h"
#include "ui/view.h"

/* Returns an explanation for an empty or unchanging view, or NULL. */
static const char *remark(const struct ui *ui)
{
	if (ui->result->filter_hint && !ui->result->rows.count &&
	    (ui->status.now >= SECOND || ui->status.ended))
		return ui->result->filter_hint;
	if (ui->status.ended && !ui->status.recording)
		return _("Sampling has ended, as the target exited. Its data is kept; q quits.");
	if (ui->result->headline)
		return ui->result->headline;
	if (result_leaves_out_descendants(ui->result, &ui->status))
		return ui->status.has_descendants
			       ? _("The descendants were not sampled until T was pressed.")
			       : _("The target has busy descendants that are not sampled. T takes them in.");
	if (result_is_quiet(ui->result, &ui->status) &&
	    (!ui->status.is_stored || ui->status.watching_waits) && !ui->query.lane_columns)
		return _("The target hardly runs. Press w to see where it waits.");
	if (ui->result->rows.count || ui->result->lanes.all.count || ui->query.listing.mode ||
	    ui->status.now < ui_floor(ui) + SECOND || ui->awaited_requests ||
	    (query_is_of_waits(&ui->query) && ui->result->window.idle.weight))
		return NULL;
	if (trail_has_waker(&ui->trail))
		return _(
			"That thread is not sampled, or did nothing then. -p and -a can include it.");
	return ui->result->window.all.weight
		       ? _("Nothing in this window passes the zooms and filters. Esc leaves the last.")
		       : _("There are no samples in this window.");
}

/* They go above line `bottom`. Returns the first line that they take. */
static int draw_remarks(const struct ui *ui, int bottom)
{
	auto_buffer struct buffer text = { 0 }, idle = { 0 };

	add_store_remark(ui, &text);
	if (!text.length && remark(ui))
		text_clean(&text, remark(ui));
	if (text.length) {
		struct pen pen = pen_for_line(&ui->theme, --bottom);

		pen_write(&pen, text.bytes, theme_warning(&ui->theme));
	}
	if (query_is_of_waits(&ui->query) || ui->query.lane_columns)
		label_idle_waits(&idle, ui->result);
	if (idle.length) {
		struct pen pen = pen_for_line(&ui->theme, --bottom);

		pen_printf(&pen, A_DIM, _("%s %s I shows them."), ui->theme.folded, idle.bytes);
	}
	return bottom;
}

/* Draws all that surrounds the view, and sets ui->body to the lines that are left. */
static void draw_surroundings(struct ui *ui)
{
	int top = 0, bottom = LINES;

	if (LINES >= 4)
		header_draw_subject(ui, top++);
	if (LINES >= 7)
		header_draw_summary(ui, top++);
	ui->timeline.y = -1;
	if (LINES >= 10 && !ui->result->event.lacks_times)
		top += timeline_draw(ui, top);
	if (LINES >= 6)
		header_draw_trail(ui, top++);
	if (LINES >= 5 || ui->dialog.kind)
		bottom--;
	if (!ui->dialog.kind)
		bottom = footer_draw(ui, bottom);
	if (LINES >= 8 && (!ui->dialog.kind || ui->dialog.kind == DIALOG_PROMPT))
		bottom = draw_remarks(ui, bottom);
	ui->body = (struct area){ top, bottom - top };
}

void layout_draw(struct ui *ui)
{
	erase();
	draw_surroundings(ui);
	if (!ui->dialog.kind || ui->dialog.kind == DIALOG_PROMPT)
		ui->view->display->draw(ui);
	if (ui->dialog.kind)
		dialog_draw(&ui->dialog, &ui->theme, ui->body.top, LINES - 1);
}
