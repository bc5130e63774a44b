#include "ui/time_actions.h"

#include "base/i18n.h"
#include "report/time_labels.h"
#include "ui/slices.h"
#include "ui/store_remarks.h"

void with_fixed_end(struct ui *ui, answer_handler *use)
{
	uint64_t end = ui->result->window.span.to;

	if (end > ui->status.closed_until)
		request_cut(ui, use);
	else
		use(ui, &(struct answer){ .time = end });
}

static void pin_window(struct ui *ui, struct answer *cut)
{
	ui->window.pinned = (struct span){ ui->result->window.span.from, cut->time };
}

void freeze(struct ui *ui, enum action action)
{
	if (say_if_empty_store(ui))
		return;
	if (time_window_is_live(&ui->window))
		with_fixed_end(ui, pin_window);
	else
		ui->window.pinned = (struct span){ 0 };
}

void go_live(struct ui *ui, enum action action)
{
	if (time_window_is_live(&ui->window) && ui->window.length == ui->settings->window &&
	    ui->timeline.zoom == ZOOM_TO_WINDOW)
		ui_say(ui, _("This is the latest window already."));
	ui->window.pinned = (struct span){ 0 };
	ui->window.length = ui->settings->window;
	ui->timeline.zoom = ZOOM_TO_WINDOW;
}

/* A move that a gap has made longer than it was meant to be would otherwise go unnoticed. */
static void mention_gap(struct ui *ui, struct span before, uint64_t distance, bool earlier)
{
	struct span gap = gap_at(ui->result, earlier ? subtract_or_zero(before.to, distance)
						     : before.to + distance);
	auto_buffer struct buffer length = { 0 };

	if (span_length(gap) < LEAST_GAP)
		return;
	label_duration(&length, span_length(gap));
	ui_say(ui, _("The window is next to a gap of %s: %s."), length.bytes,
	       ui_span(ui, gap).text);
}

void move_window_by(struct ui *ui, uint64_t distance, bool earlier)
{
	struct span before = ui_shown_span(ui);

	if (say_if_empty_store(ui))
		return;
	if (distance ? time_window_move_by(&ui->window, ui->result, distance, earlier)
		     : time_window_move(&ui->window, ui->result, earlier))
		mention_gap(ui, before, distance ? distance : ui->window.length / 2, earlier);
	else if (!earlier)
		ui_say(ui, _("This is the latest window already."));
	else if (ui->status.is_stored)
		ui_say(ui, _("The window is at the oldest time that is kept. { narrows it."));
	else
		ui_say(ui, _("The window is at the start of the run. { narrows it."));
}

static void resize_window(struct ui *ui, bool wider)
{
	/* A recording opens with a window that is longer than any. */
	if (ui->status.recording && !wider)
		ui->window.length = MIN(ui->window.length, ui->status.now);
	if (wider)
		ui->window.floor = 0;
	if (time_window_resize(&ui->window, ui->result, wider))
		return;
	if (!ui->status.is_stored)
		ui_say(ui, _("The window is from a second to a week long."));
	else if (wider)
		ui_say(ui, _("The window has all the time that there is."));
	else
		ui_say(ui,
		       _("The window is a single slice, and nothing finer is kept of that time."));
}

void move_in_time(struct ui *ui, enum action action)
{
	if (action == ACTION_EARLIER || action == ACTION_LATER)
		move_window_by(ui, 0, action == ACTION_EARLIER);
	else if (!say_if_empty_store(ui))
		resize_window(ui, action == ACTION_WIDER);
}

void start_window_at_cut(struct ui *ui, struct answer *cut)
{
	ui->window.floor = cut->time;
	ui->window.pinned = (struct span){ 0 };
}

void start_afresh(struct ui *ui, enum action action)
{
	if (ui->status.ended && ui->status.is_stored)
		ui_say(ui, _("A snapshot does not grow, so nothing new would come."));
	else if (ui->status.ended)
		ui_say(ui, _("Sampling has ended, so nothing new would come."));
	else if (recorder_has_stopped(&ui->status))
		ui_say(ui, _("The recorder has stopped, so nothing new would come."));
	else if (ui->status.is_stored)
		start_window_at_cut(ui, &(struct answer){ .time = ui->status.now });
	else
		request_cut(ui, start_window_at_cut);
}

static void switch_measure(struct ui *ui)
{
	ui->base_query.measure = ui_wants_waits(ui) ? MEASURE_SAMPLES : MEASURE_WAITS;
	trail_position(&ui->trail)->cursor = 0;
}

static void switch_measure_if_watched(struct ui *ui, struct answer *answer)
{
	if (answer->failed) {
		ui_say(ui, _("Cannot show waits: %s."), answer->error.message);
		return;
	}
	switch_measure(ui);
	if (ui_wants_waits(ui)) {
		/* Earlier times have no waits. */
		ui->waits_since = MAX(ui->waits_since, answer->time);
		ui->window.pinned = ui->window.baseline = (struct span){ 0 };
	}
}

void toggle_waits(struct ui *ui, enum action action)
{
	if (say_if_empty_store(ui))
		return;
	if (ui->status.is_stored && !ui->status.watching_waits && !ui_wants_waits(ui)) {
		ui_say(ui, _("No waits were recorded. --daemon records them with --off-cpu."));
		return;
	}
	if (!ui->status.event_count) {
		ui_say(ui, _("The recording has only waits."));
		return;
	}
	if (ui->settings->scope->cpus.count) {
		ui_say(ui, _("Waits cannot be limited with -C, as a thread may wake on any CPU."));
		return;
	}
	/* Watching slows every context switch of the target, so it lasts only while it is shown. */
	if (ui->keeps_watching || ui->status.is_stored || (ui->status.ended && ui->waits_since))
		switch_measure(ui);
	else
		request_watch_waits(ui, !ui_wants_waits(ui), switch_measure_if_watched);
}

static void note_watching(struct ui *ui, struct answer *answer)
{
	ui->keeps_watching = !answer->failed;
	if (answer->failed)
		ui_say(ui, _("Cannot show waits: %s."), answer->error.message);
	else
		ui->waits_since = MAX(ui->waits_since, answer->time);
}

void keep_watching_waits(struct ui *ui)
{
	if (ui->status.watching_waits || ui_wants_waits(ui))
		ui->keeps_watching = true;
	else if (!ui->keeps_watching && !ui->status.ended && !ui->status.recording &&
		 !ui->settings->scope->cpus.count)
		request_watch_waits(ui, true, note_watching);
}
