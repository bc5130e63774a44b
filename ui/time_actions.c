#include "ui/time_actions.h"

#include "base/i18n.h"
#include "ui/requests.h"

/*
 * Calls `use` with the end of the window that is shown. If its last slice could still grow, the
 * engine is first asked to close it.
 */
static void with_fixed_end(struct ui *ui, answer_handler *use)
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
	if (time_window_is_live(&ui->window))
		with_fixed_end(ui, pin_window);
	else
		ui->window.pinned = (struct span){ 0 };
}

void go_live(struct ui *ui, enum action action)
{
	if (time_window_is_live(&ui->window) && ui->window.length == ui->settings->window)
		ui_say(ui, _("This is the latest window already."));
	ui->window.pinned = (struct span){ 0 };
	ui->window.length = ui->settings->window;
}

void move_in_time(struct ui *ui, enum action action)
{
	/* A recording opens with a window that is longer than any. */
	if (ui->status.recording && action == ACTION_NARROWER)
		ui->window.length = MIN(ui->window.length, ui->status.now);
	if (action == ACTION_EARLIER && !time_window_move(&ui->window, ui->result, true))
		ui_say(ui, _("The window is at the start of the run. { narrows it."));
	else if (action == ACTION_LATER && !time_window_move(&ui->window, ui->result, false))
		ui_say(ui, _("This is the latest window already."));
	else if (action >= ACTION_NARROWER &&
		 !time_window_resize(&ui->window, ui->result, action == ACTION_WIDER))
		ui_say(ui, _("The window is from a second to a week long."));
	if (action == ACTION_WIDER)
		ui->window.floor = 0;
}

static void set_baseline(struct ui *ui, struct answer *cut)
{
	ui->window.baseline = (struct span){ ui->result->window.span.from, cut->time };
	ui_say(ui, _("This window is the baseline; others now show their change. b ends that."));
}

void toggle_baseline(struct ui *ui, enum action action)
{
	if (span_length(ui->window.baseline) || ui->base_query.against_reference) {
		ui->window.baseline = (struct span){ 0 };
		ui->base_query.against_reference = false;
		return;
	}
	if (time_window_is_exact(&ui->window))
		ui_say(ui, _("A baseline takes whole slices. } widens the window to that."));
	else
		with_fixed_end(ui, set_baseline);
}

static void set_floor(struct ui *ui, struct answer *cut)
{
	ui->window.floor = cut->time;
	ui->window.pinned = (struct span){ 0 };
}

void start_afresh(struct ui *ui, enum action action)
{
	if (ui->status.ended) {
		ui_say(ui, _("Sampling has ended, so nothing new would come."));
		return;
	}
	request_cut(ui, set_floor);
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
	if (!ui->status.event_count) {
		ui_say(ui, _("The recording has only waits."));
		return;
	}
	if (ui->settings->scope->cpus.count) {
		ui_say(ui, _("Waits cannot be limited with -C, as a thread may wake on any CPU."));
		return;
	}
	/* Watching slows every context switch of the target, so it lasts only while it is shown. */
	if (ui->keeps_watching || (ui->status.ended && ui->waits_since))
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
