#include "ui/go_to_time.h"

#include "base/i18n.h"
#include "base/moment.h"
#include "base/number.h"
#include "base/parse.h"

/* In place of a window that has all of the run, as that of a recording does at first. */
#define USUAL_LENGTH (10 * SECOND)

/* The part of the run that the text covers. It has no length for an instant. */
static bool find_time(const struct ui *ui, const char *text, struct span kept, struct span *found,
		      struct error *error)
{
	const struct wall_clock *clock = &ui->status.clock;
	struct wall_span known = { wall_clock_at(clock, kept.from), wall_clock_at(clock, kept.to) };
	struct wall_span meant;
	uint64_t now = clock_read(CLOCK_REALTIME);
	bool is_inside;

	if (parse_duration(text, &found->from)) {
		found->to = found->from;
		is_inside = found->from >= kept.from && found->from <= kept.to;
	} else if (moment_parse(text, now, known, &meant, error)) {
		/* A live run is always a little behind the present. */
		if (!ui->status.ended && !ui->status.recording && meant.from <= now)
			meant.from = MIN(meant.from, known.to);
		is_inside = wall_clock_find(clock, meant.from, meant.to, kept.to, &found->from,
					    &found->to) &&
			    found->to >= kept.from;
	} else {
		return false;
	}
	return is_inside ||
	       fail(error, _("Nothing then. There is %s to %s."),
		    moment_spell(known.from, now).text, moment_spell(known.to, now).text);
}

/* A typed minute or day is shown whole. A shorter time goes to the middle of the window. */
static struct span window_around(const struct ui *ui, struct span time, struct span kept)
{
	uint64_t length = ui->window.length < span_length(kept)
				  ? ui->window.length
				  : MIN(ui->window.length, USUAL_LENGTH);

	if (span_length(time) >= length)
		return time;
	uint64_t from = subtract_or_zero(time.from + span_length(time) / 2, length / 2);

	from = MIN(from / ui->window.tick * ui->window.tick, subtract_or_zero(kept.to, length));
	return (struct span){ from, from + length };
}

static void go_to_time(struct ui *ui, enum dialog_event event)
{
	auto_free char *text = dialog_input(&ui->dialog, event);
	struct span found;
	struct error error;

	if (event != DIALOG_ACCEPTED || !*text || !ui->result->timeline.count)
		return;
	struct span kept = { ui->result->timeline.items->span.from, ui->status.now };

	if (!find_time(ui, text, kept, &found, &error)) {
		ui_say(ui, "%s", error.message);
		return;
	}
	/* The open slice is still growing, so no pinned window has it. */
	if (!ui->status.ended)
		kept.to = ui->status.closed_until;
	struct span window = window_around(ui, found, kept);

	window.to = MIN(window.to, kept.to);
	time_window_choose(&ui->window, ui->result, window);
	ui->stale = true;
}

void ask_for_time(struct ui *ui, enum action action)
{
	dialog_open_prompt(&ui->dialog, _("Go to (03:12, 10m ago, or seconds of the run): "), "",
			   go_to_time);
}
