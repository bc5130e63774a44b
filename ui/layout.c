#include "ui/layout.h"

#include "base/i18n.h"
#include "report/labels.h"
#include "ui/footer.h"
#include "ui/header.h"
#include "ui/pen.h"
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
	if (result_is_quiet(ui->result, &ui->status))
		return _("The target hardly runs. Press w to see where it waits.");
	if (ui->result->rows.count || ui->status.now < SECOND || ui->awaited_requests)
		return NULL;
	return ui->result->window.all.weight
		       ? _("Nothing in this window passes the zooms and filters. Esc leaves the last.")
		       : _("There are no samples in this window.");
}

/* Draws all that surrounds the view, and sets ui->body to the lines that are left. */
static void draw_surroundings(struct ui *ui)
{
	int top = 0, bottom = LINES;

	if (LINES >= 4)
		header_draw_subject(ui, top++);
	if (LINES >= 7)
		header_draw_summary(ui, top++);
	ui->scale.y = -1;
	if (LINES >= 10 && !ui->result->event.lacks_times)
		timeline_draw(ui, top++);
	if (LINES >= 6)
		header_draw_trail(ui, top++);
	if (LINES >= 5 || ui->dialog.kind)
		bottom--;
	if (!ui->dialog.kind)
		footer_draw(ui, bottom);
	if (LINES >= 8 && remark(ui) && (!ui->dialog.kind || ui->dialog.kind == DIALOG_PROMPT)) {
		struct pen pen = pen_for_line(&ui->theme, --bottom);

		pen_write(&pen, remark(ui), theme_warning(&ui->theme));
	}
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
