#include "ui/header.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/shorten.h"
#include "report/time_labels.h"
#include "ui/pen.h"
#include "ui/slices.h"
#include "ui/store_remarks.h"

enum {
	SPACING = 3
};

static const char *state_of_run(const struct ui *ui)
{
	if (ui->status.is_stored)
		return store_state(ui);
	if (ui->status.recording)
		return ui->status.ended ? _("recording") : _("reading");
	if (ui->status.ended)
		return ui->status.scope == SCOPE_ALL ? _("ended") : _("exited");
	return time_window_is_live(&ui->window) ? _("live") : _("frozen");
}

/*
 * What does not fit goes in this order: the word "stacks", the remarks after the target's name, the
 * event unless there are several, and then the end of that name. A pid stays.
 */
static void draw_subject_and_event(const struct ui *ui, struct pen *pen)
{
	auto_buffer struct buffer subject = { 0 }, event = { 0 }, fitted = { 0 };
	bool keeps_event = ui->status.event_count > 1;
	int room = pen_room(pen);

	label_subject(&subject, ui->settings->scope, &ui->status);
	label_event(&event, &ui->result->event, ui->status.stacks);
	if (text_width(subject.bytes) + SPACING + text_width(event.bytes) > room) {
		buffer_truncate(&event, 0);
		label_event(&event, &ui->result->event, false);
	}
	int left_by_event = room - text_width(event.bytes) - SPACING;
	const char *remarks = strstr(subject.bytes, "), ");

	if (remarks && text_width(subject.bytes) > left_by_event && !ui->settings->scope->cgroup)
		buffer_truncate(&subject, (size_t)(remarks + 1 - subject.bytes));
	if (!keeps_event && (text_width(subject.bytes) > left_by_event ||
			     (ui->status.is_stored && !ui->status.now)))
		buffer_truncate(&event, 0);
	shorten_task(&fitted, subject.bytes, event.length ? MAX(room / 2, left_by_event) : room,
		     ui->theme.ellipsis);
	pen_write(pen, buffer_text(&fitted), A_NORMAL);
	if (event.length)
		pen_printf(pen, A_NORMAL, "%*s%s", SPACING, "", event.bytes);
}

void header_draw_subject(const struct ui *ui, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	auto_buffer struct buffer text = { 0 };
	struct span span = ui_shown_span(ui);
	bool is_stored = ui->status.is_stored;
	bool is_followed = is_stored && !ui->status.ended && !recorder_has_stopped(&ui->status);
	bool live = time_window_is_live(&ui->window) && (!ui->status.recording || is_followed);

	pen_write(&pen, "heattop  ", A_BOLD);
	if (ui->status.recording && !is_stored && !ui->status.ended && ui->status.progress >= 0) {
		buffer_printf(&text, " %d%%", ui->status.progress);
		pen_write_last(&pen, text.bytes, theme_warning(&ui->theme));
		buffer_truncate(&text, 0);
	}
	pen_write_last(&pen, state_of_run(ui),
		       live && !ui->status.ended ? A_NORMAL : theme_warning(&ui->theme));
	if (time_window_is_exact(&ui->window))
		buffer_printf(&text, " %s  ", ui_exact_moment(ui, span.from).text);
	else if (is_stored && !ui->status.now)
		buffer_add(&text, " ");
	else
		buffer_printf(
			&text, " %s  ",
			(live && !is_stored ? ui_moment(ui, span.to) : ui_span(ui, span)).text);
	pen_write_last(&pen, text.bytes, A_NORMAL);
	draw_subject_and_event(ui, &pen);
}

/* The figures are of the recorded time alone, so what is missing must be said beside them. */
static void draw_gap(const struct ui *ui, struct pen *pen)
{
	struct span span = ui_shown_span(ui);
	auto_buffer struct buffer length = { 0 }, text = { 0 };

	if (!ui->status.is_stored || !ui->result->timeline.count)
		return;
	span.to = MIN(span.to, ui->status.now);
	uint64_t missing = time_in_gaps(ui->result, span);

	if (missing < LEAST_GAP)
		return;
	label_duration(&length, missing);
	if (missing == span_length(span))
		buffer_add(&text, _("  not recorded"));
	else
		buffer_printf(&text, _("  gap of %s"), length.bytes);
	pen_write_last(pen, text.bytes, theme_warning(&ui->theme));
}

void header_draw_summary(const struct ui *ui, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	auto_buffer struct buffer text = { 0 };
	size_t notices = ui->result->notices.count;

	if (notices) {
		buffer_printf(&text, ngettext(" ! %zu notice", " ! %zu notices", notices), notices);
		pen_write_last(&pen, text.bytes, theme_warning(&ui->theme));
		buffer_truncate(&text, 0);
	}
	draw_gap(ui, &pen);
	if (ui->status.is_stored && !span_length(ui->result->window.span))
		return;
	label_summary(&text, ui->result, query_is_of_waits(&ui->query));
	/* The parts are three spaces apart. Those that do not fit are cut from the end. */
	for (char *gap = text.bytes + text.length;
	     gap > text.bytes && text_width(text.bytes) > pen_room(&pen); gap--)
		if (text_after(gap, "   "))
			*gap = '\0';
	pen_write(&pen, text.bytes, A_NORMAL);
}

/* A crumb that only names a position, such as a function's callers, applies only in its view. */
static bool is_in_force(const struct ui *ui, const struct crumb *crumb)
{
	return crumb->label && (crumb->kind != CRUMB_POSITION || crumb == ui->trail.crumbs.items ||
				crumb->position.view == trail_position(&ui->trail)->view);
}

void header_draw_trail(const struct ui *ui, int y)
{
	struct pen pen = pen_for_line(&ui->theme, y);
	auto_buffer struct buffer text = { 0 }, fitted = { 0 };
	const struct filter *filter = &ui->base_query.filter;
	bool can_compare = !ui->query.exact_window && !ui->query.with_running;
	struct span baseline = can_compare ? ui->query.baseline : (struct span){ 0 };

	buffer_printf(&text, "%s%s%s", filter->hide_kernel ? _("  no kernel") : "",
		      filter->hide_user ? _("  no user") : "",
		      ui->base_query.relative ? _("  relative") : "");
	if (ui->result->has_runtime_frames)
		buffer_printf(&text, _("  frames: %s"), frame_mode_names[ui->query.frames]);
	if (span_length(baseline))
		buffer_printf(&text, _("  against %s"), ui_span(ui, baseline).text);
	else if (ui->window.against_day_before)
		buffer_add(&text, _("  nothing a day earlier"));
	if (can_compare && !span_length(baseline) && ui->base_query.against_reference) {
		buffer_add(&text, _("  against "));
		text_clean(&text, text_base_name(ui->status.baseline));
	}
	if (ui->shows_working)
		buffer_add(&text, _("  working..."));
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
