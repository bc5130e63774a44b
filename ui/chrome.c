#include "ui/chrome.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/labels.h"
#include "ui/pen.h"
#include "ui/shorten.h"
#include "ui/view.h"

static const char *state_of_run(const struct ui *ui)
{
	if (ui->status.recording)
		return ui->status.ended ? _("recording") : _("reading");
	if (ui->status.ended)
		return ui->status.scope == SCOPE_ALL ? _("ended") : _("exited");
	return time_window_is_live(&ui->window) ? _("live") : _("frozen");
}

static void draw_subject(const struct ui *ui, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	auto_buffer struct buffer text = { 0 }, event = { 0 };
	struct span span = ui->result->window.span;
	bool live = time_window_is_live(&ui->window) && !ui->status.recording;

	pen_write(&pen, "heattop  ", A_BOLD);
	if (ui->status.recording && !ui->status.ended && ui->status.progress >= 0) {
		buffer_printf(&text, " %d%%", ui->status.progress);
		pen_write_last(&pen, text.bytes, theme_warning(&ui->theme));
		buffer_truncate(&text, 0);
	}
	pen_write_last(&pen, state_of_run(ui),
		       live && !ui->status.ended ? A_NORMAL : theme_warning(&ui->theme));
	buffer_printf(&text, " %s%s%s  ", live ? "" : ui_clock(ui, span.from).text, live ? "" : "-",
		      ui_clock(ui, span.to).text);
	pen_write_last(&pen, text.bytes, A_NORMAL);
	buffer_truncate(&text, 0);
	label_subject(&text, ui->settings->scope, &ui->status);
	label_event(&event, &ui->result->event, ui->status.stacks);
	pen_write_left(&pen, text.bytes,
		       MIN(text_width(text.bytes),
			   MAX(pen_room(&pen) / 3, pen_room(&pen) - text_width(event.bytes) - 3)),
		       A_NORMAL);
	pen_printf(&pen, A_NORMAL, "   %s", event.bytes);
}

static void draw_summary(const struct ui *ui, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	auto_buffer struct buffer text = { 0 };
	size_t notices = ui->result->notices.count;

	if (notices) {
		buffer_printf(&text, ngettext(" ! %zu notice", " ! %zu notices", notices), notices);
		pen_write_last(&pen, text.bytes, theme_warning(&ui->theme));
		buffer_truncate(&text, 0);
	}
	label_summary(&text, ui->result, ui_shows_waits(ui));
	/* Its parts are three spaces apart, and the last ones matter least. */
	for (char *gap = text.bytes + text.length;
	     gap > text.bytes && text_width(text.bytes) > pen_room(&pen); gap--)
		if (text_after(gap, "   "))
			*gap = '\0';
	pen_write(&pen, text.bytes, A_NORMAL);
}

/* The function whose callers were shown narrows nothing once another view is in use. */
static bool is_in_force(const struct ui *ui, const struct crumb *crumb)
{
	return crumb->label && (crumb->kind != CRUMB_POSITION || crumb == ui->trail.crumbs.items ||
				crumb->position.view == trail_position(&ui->trail)->view);
}

static void draw_trail(const struct ui *ui, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	auto_buffer struct buffer text = { 0 }, fitted = { 0 };
	const struct filter *filter = &ui->base_query.filter;
	struct span baseline = ui->window.baseline;

	buffer_printf(&text, "%s%s%s", filter->hide_kernel ? _("  no kernel") : "",
		      filter->hide_user ? _("  no user") : "",
		      ui->base_query.relative ? _("  relative") : "");
	if (span_length(baseline))
		buffer_printf(&text, _("  against %s-%s"), ui_clock(ui, baseline.from).text,
			      ui_clock(ui, baseline.to).text);
	if (!span_length(baseline) && ui->base_query.against_reference) {
		buffer_add(&text, _("  against "));
		text_clean(&text, text_base_name(ui->status.baseline));
	}
	pen_write_last(&pen, buffer_text(&text), theme_warning(&ui->theme));
	buffer_truncate(&text, 0);
	vec_foreach(crumb, &ui->trail.crumbs) {
		if (!is_in_force(ui, crumb))
			continue;
		buffer_add(&text, text.length ? ui->theme.separator : "");
		shorten_symbol(&text, crumb->label, MAX(COLS / 2, 20), ui->theme.ellipsis);
	}
	shorten_start(&fitted, buffer_text(&text), pen_room(&pen), ui->theme.ellipsis);
	pen_write(&pen, buffer_text(&fitted), A_BOLD);
}

static int tab_width(enum view_kind kind)
{
	return text_width(view_title(kind)) + 4;
}

enum action footer_action_at(const struct ui *ui, int x)
{
	for (enum view_kind kind = 0; kind <= VIEW_FLAME && !*ui->message; kind++)
		if ((x -= tab_width(kind)) < 0)
			return ACTION_VIEW_FUNCTIONS + kind;
	return ACTION_NONE;
}

static void draw_footer(const struct ui *ui, int y)
{
	static const char *const usual[] = { N_("t thread"),  N_("d DSO"),
					     N_("c callers"), N_("a annotate"),
					     N_("/ filter"),  N_("[ ] time"),
					     N_("w waits"),   NULL };
	static const char *const in_listing[] = { N_("s source"), N_("Tab hot"), N_("Enter follow"),
						  N_("/ search"), NULL };
	const char *const *hints =
		trail_position(&ui->trail)->view == VIEW_LISTING ? in_listing : usual;
	struct pen pen = pen_for_line(&ui->theme, y);

	if (*ui->message) {
		pen_write(&pen, ui->message, theme_warning(&ui->theme));
		return;
	}
	pen_write_last(&pen, _(" ? help"), A_BOLD);
	for (enum view_kind kind = 0; kind <= VIEW_FLAME; kind++) {
		pen_printf(&pen, kind == trail_position(&ui->trail)->view ? A_REVERSE : A_NORMAL,
			   "%d %s", kind + 1, view_title(kind));
		pen.x += 2;
	}
	for (size_t i = 0; hints[i] && pen_room(&pen) > text_width(_(hints[i])) + 1; i++)
		pen_printf(&pen, A_DIM, " %s ", _(hints[i]));
}

/* What the rows cannot say for themselves, or NULL. */
static const char *remark(const struct ui *ui)
{
	if (ui->status.ended && !ui->status.recording)
		return _("Sampling has ended, as the target exited. Its data is kept; q quits.");
	if (result_is_quiet(ui->result, &ui->status))
		return _("The target hardly runs. Press w to see where it waits.");
	if (ui->result->rows.count || ui->status.now < SECOND)
		return NULL;
	return ui->result->window.all.weight
		       ? _("Nothing in this window passes the zooms and filters. Esc leaves the last.")
		       : _("There are no samples in this window.");
}

void chrome_draw(struct ui *ui)
{
	int top = 0, bottom = LINES;

	if (LINES >= 4)
		draw_subject(ui, top++);
	if (LINES >= 7)
		draw_summary(ui, top++);
	ui->scale.y = -1;
	if (LINES >= 10)
		timeline_draw(ui, top++);
	if (LINES >= 6)
		draw_trail(ui, top++);
	if (LINES >= 5 || ui->dialog.kind)
		bottom--;
	if (!ui->dialog.kind)
		draw_footer(ui, bottom);
	if (LINES >= 8 && remark(ui) && (!ui->dialog.kind || ui->dialog.kind == DIALOG_PROMPT)) {
		struct pen pen = pen_for_line(&ui->theme, --bottom);

		pen_write(&pen, remark(ui), theme_warning(&ui->theme));
	}
	ui->body = (struct area){ top, bottom - top };
}
