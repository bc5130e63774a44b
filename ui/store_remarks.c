#include "ui/store_remarks.h"

#include "base/i18n.h"
#include "ui/slices.h"

/* A recorder that runs has written its latest slice well within this time. */
#define LONGEST_SILENCE (20 * SECOND)

#define NOTHING_YET N_("The recorder has written nothing yet.")

uint64_t time_until_stopped(const struct engine_status *status)
{
	return subtract_or_zero(wall_clock_at(&status->clock, status->now) + LONGEST_SILENCE,
				clock_read(CLOCK_REALTIME));
}

const char *store_state(const struct ui *ui)
{
	if (ui->status.ended)
		return _("snapshot");
	if (recorder_has_stopped(&ui->status))
		return _("store, stopped");
	return time_window_is_live(&ui->window) ? _("store, following") : _("store, frozen");
}

static void add_gap(const struct ui *ui, struct span gap, struct buffer *out)
{
	buffer_printf(out, _("That is in a gap: nothing was recorded %s."), ui_span(ui, gap).text);
}

void add_store_remark(const struct ui *ui, struct buffer *out)
{
	struct span window = ui->query.window, kept = slices_extent(ui->result);
	struct span gap = gap_at(ui->result, window.from);
	bool is_empty = !span_length(ui->result->window.span);

	if (!ui->status.is_stored || ui->awaited_requests)
		return;
	if (!ui->status.now)
		buffer_add(out, ui->status.ended ? _("The snapshot is empty.") : _(NOTHING_YET));
	else if (is_empty && span_length(gap))
		buffer_printf(out, _("This is a gap, %s. [ and ] leave it."),
			      ui_span(ui, gap).text);
	else if (is_empty && span_length(window) && window.to <= kept.from)
		buffer_printf(out, _("That time is no longer kept. ] goes to the oldest, %s."),
			      ui_moment(ui, kept.from).text);
	else if (time_window_is_live(&ui->window) && recorder_has_stopped(&ui->status))
		buffer_printf(out, _("The recorder has written nothing since %s."),
			      ui_moment(ui, ui->status.now).text);
}

void say_what_there_is(struct ui *ui, const char *sentence)
{
	const struct wall_clock *clock = &ui->status.clock;
	uint64_t from = slices_extent(ui->result).from;

	/* After a date, a bare time would be taken for one of that day, and not of today. */
	ui_say(ui, _("%s There is %s to %s."), sentence, ui_moment(ui, from).text,
	       local_moment(wall_clock_at(clock, ui->status.now), wall_clock_at(clock, from)).text);
}

bool say_if_gap(struct ui *ui, struct span span)
{
	struct span gap = gap_at(ui->result, span.from);
	auto_buffer struct buffer sentence = { 0 };

	if (span_length(gap) < LEAST_GAP || span.to > gap.to)
		return false;
	add_gap(ui, gap, &sentence);
	say_what_there_is(ui, sentence.bytes);
	return true;
}

bool say_if_empty_store(struct ui *ui)
{
	if (!ui->status.is_stored || ui->result->timeline.count)
		return false;
	ui_say(ui, "%s", ui->status.ended ? _("The snapshot is empty.") : _(NOTHING_YET));
	return true;
}
