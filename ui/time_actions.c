/* Moving through time, comparing, and turning to the waits. */
#include "ui/actions.h"

#include "base/i18n.h"

/* The window as it is shown, with no slice in it that could still grow. */
static struct span fixed_window(struct ui *ui)
{
	struct span span = ui->result->window.span;

	if (span.to > ui->status.closed_until)
		span.to = engine_cut(ui->engine);
	return span;
}

void freeze(struct ui *ui, enum action action)
{
	ui->window.pinned =
		time_window_is_live(&ui->window) ? fixed_window(ui) : (struct span){ 0 };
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

void find_spike(struct ui *ui, enum action action)
{
	if (!time_window_find_spike(&ui->window, ui->result))
		ui_say(ui,
		       _("No time stands out. A zoom or a filter can show one function's spikes."));
}

void toggle_baseline(struct ui *ui, enum action action)
{
	if (span_length(ui->window.baseline) || ui->base_query.against_reference) {
		ui->window.baseline = (struct span){ 0 };
		ui->base_query.against_reference = false;
		return;
	}
	ui->window.baseline = fixed_window(ui);
	ui_say(ui, _("This window is the baseline; others now show their change. b ends that."));
}

void start_afresh(struct ui *ui, enum action action)
{
	if (ui->status.ended) {
		ui_say(ui, _("Sampling has ended, so nothing new would come."));
		return;
	}
	ui->window.floor = engine_cut(ui->engine);
	ui->window.pinned = (struct span){ 0 };
}

void toggle_waits(struct ui *ui, enum action action)
{
	bool always_watched = query_is_of_waits(&ui->settings->query);
	bool to_waits = !ui_shows_waits(ui);
	struct error error;

	if (!ui->status.event_count) {
		ui_say(ui, _("The recording has only waits."));
		return;
	}
	if (ui->settings->scope->cpus.count) {
		ui_say(ui, _("Waits cannot be limited with -C, as a thread may wake on any CPU."));
		return;
	}
	/* Watching slows every switch of the target, so it lasts only while it is shown. */
	if (!always_watched && !(ui->status.ended && ui->waits_since)) {
		if (to_waits && !ui->status.ended && !ui->status.recording)
			ui->waits_since = engine_cut(ui->engine);
		if (!engine_watch_waits(ui->engine, to_waits, &error)) {
			ui_say(ui, _("Cannot show waits: %s."), error.message);
			return;
		}
		if (to_waits) /* earlier times have no waits */
			ui->window.pinned = ui->window.baseline = (struct span){ 0 };
	}
	ui->base_query.measure = to_waits ? MEASURE_WAITS : MEASURE_SAMPLES;
	trail_position(&ui->trail)->cursor = 0;
}
