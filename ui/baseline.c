#include "ui/baseline.h"

#include "base/i18n.h"
#include "ui/slices.h"
#include "ui/time_actions.h"

struct span baseline_a_day_earlier(const struct wall_clock *clock, const struct result *result,
				   struct span window)
{
	struct span earlier;
	uint64_t from = local_days_later(wall_clock_at(clock, window.from), -1);
	uint64_t to = local_days_later(wall_clock_at(clock, window.to), -1);

	/* A window across the moment when the clocks go back can end before it begins. */
	if (to <= from)
		to = from + span_length(window);
	if (!span_length(window) ||
	    !wall_clock_find(clock, from, to, window.to, &earlier.from, &earlier.to))
		return (struct span){ 0 };
	return slices_nearest(result, earlier);
}

static void stop_comparing(struct ui *ui)
{
	ui->window.baseline = (struct span){ 0 };
	ui->window.against_day_before = ui->base_query.against_reference = false;
}

static void set_baseline(struct ui *ui, struct answer *cut)
{
	stop_comparing(ui);
	ui->window.baseline = (struct span){ ui->result->window.span.from, cut->time };
	ui_say(ui, _("This window is the baseline; others now show their change. b ends that."));
}

void fix_baseline(struct ui *ui, enum action action)
{
	if (time_window_is_exact(&ui->window))
		ui_say(ui, _("A baseline takes whole slices. } widens the window to that."));
	else if (ui->status.is_stored && !span_length(ui->result->window.span))
		ui_say(ui, _("Nothing was recorded in this window, so it cannot be a baseline."));
	else
		with_fixed_end(ui, set_baseline);
}

void toggle_baseline(struct ui *ui, enum action action)
{
	struct span window = ui->result->window.span;

	if (span_length(ui->window.baseline) || ui->window.against_day_before ||
	    ui->base_query.against_reference) {
		stop_comparing(ui);
	} else if (!ui->status.is_stored || !span_length(window)) {
		fix_baseline(ui, action);
	} else if (span_length(baseline_a_day_earlier(&ui->status.clock, ui->result, window))) {
		ui->window.against_day_before = true;
		ui_say(ui,
		       _("Against the same time a day earlier. B takes this window instead; b ends it."));
	} else {
		fix_baseline(ui, action);
		ui_say(ui,
		       _("Nothing was recorded a day earlier, so this window is the baseline. b ends it."));
	}
}
