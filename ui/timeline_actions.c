#include "ui/timeline_actions.h"

#include "base/i18n.h"
#include "ui/slices.h"
#include "ui/time_actions.h"

static bool shows_all(const struct ui *ui)
{
	struct span kept = slices_extent(ui->result), shown = scale_span(&ui->timeline.scale);

	return shown.from <= kept.from && shown.to >= MIN(kept.to, ui->status.closed_until);
}

/* The timeline always has the whole window, so one that would not fit is narrowed. */
static void fit_window(struct ui *ui, uint64_t per_column)
{
	struct span shown = ui_shown_span(ui);
	uint64_t room = per_column * (uint64_t)MAX(ui->timeline.scale.columns - 2, 1);

	if (span_length(shown) <= room)
		return;
	ui->window.length = time_window_usual_length(room);
	time_window_centre(&ui->window, ui->result, span_middle(shown));
}

void zoom_timeline(struct ui *ui, enum action action)
{
	uint64_t per_column = ui->timeline.scale.per_column;
	struct span slice = slice_near(ui->result, span_middle(ui_shown_span(ui)));
	bool out = action == ACTION_TIMELINE_OUT;
	uint64_t zoom =
		scale_next_zoom(per_column, ui->status.is_stored ? span_length(slice) : 0, out);

	/* A young run may be given room to grow into. */
	if (out && (!zoom || (shows_all(ui) && (ui->status.ended || per_column >= MINUTE)))) {
		ui_say(ui, _("The timeline has all the time that there is."));
	} else if (!zoom) {
		ui_say(ui, _("The timeline is as fine as it can be here."));
	} else {
		ui->timeline.zoom = zoom;
		fit_window(ui, zoom);
	}
}

void toggle_whole_timeline(struct ui *ui, enum action action)
{
	bool is_whole = ui->timeline.zoom == ZOOM_TO_ALL;

	ui->timeline.zoom = is_whole ? ZOOM_TO_WINDOW : ZOOM_TO_ALL;
	if (!is_whole)
		ui_say(ui,
		       _("All of the time. < and > move the window, = zooms in, and 0 goes back."));
}

void stride_in_time(struct ui *ui, enum action action)
{
	bool earlier = action == ACTION_FAR_EARLIER;
	uint64_t stride = scale_stride(&ui->timeline.scale);

	/* Steps of days keep the time of day, also when the clocks change. */
	if (stride >= DAY) {
		uint64_t from = wall_clock_at(&ui->status.clock, ui_shown_span(ui).from);
		uint64_t to = local_days_later(from, (int)(stride / DAY) * (earlier ? -1 : 1));

		stride = earlier ? from - to : to - from;
	}
	move_window_by(ui, stride, earlier);
}
