#include "ui/go_to_time.h"

#include "base/i18n.h"
#include "base/moment.h"
#include "base/number.h"
#include "base/parse.h"
#include "ui/slices.h"
#include "ui/store_remarks.h"

/* In place of a window that has all of the run, as that of a recording does at first. */
#define USUAL_LENGTH (10 * SECOND)
#define USUAL_STORED_LENGTH MINUTE

#define RANGE_WORD " to "

enum outcome {
	TIME_FOUND,
	TIME_OUTSIDE,
	TIME_MISTYPED,
};

/* Reads a time of day, or two with RANGE_WORD between them. The second is the next such time. */
static bool read_times(const char *text, uint64_t now, struct wall_span known,
		       struct wall_span *meant, struct error *error)
{
	const char *word = strstr(text, RANGE_WORD);
	auto_free char *first = word ? xstrndup(text, (size_t)(word - text)) : xstrdup(text);
	struct wall_span end;

	if (!moment_parse(first, now, known, meant, error))
		return false;
	if (!word)
		return true;
	if (!moment_parse(word + strlen(RANGE_WORD), now,
			  (struct wall_span){ meant->to, meant->from + DAY }, &end, error))
		return false;
	meant->to = end.from;
	return end.from > meant->from || fail(error, _("That range ends before it begins."));
}

/* The part of the run that the text covers. It has no length for an instant. */
static enum outcome find_time(const struct ui *ui, const char *text, struct span kept,
			      struct span *found, struct error *error)
{
	const struct engine_status *status = &ui->status;
	const struct wall_clock *clock = &status->clock;
	struct wall_span known = { wall_clock_at(clock, kept.from), wall_clock_at(clock, kept.to) };
	struct wall_span meant;
	uint64_t now = clock_read(CLOCK_REALTIME);
	bool grows = !status->ended &&
		     (status->is_stored ? !recorder_has_stopped(status) : !status->recording);

	if (parse_duration(text, &found->from)) {
		found->to = found->from;
		return found->from >= kept.from && found->from <= kept.to ? TIME_FOUND
									  : TIME_OUTSIDE;
	}
	if (!read_times(text, now, known, &meant, error))
		return TIME_MISTYPED;
	/* A live run or a store that is being written is always a little behind the present. */
	if (grows && meant.from <= now)
		meant.from = MIN(meant.from, known.to);
	if (!wall_clock_find(clock, meant.from, meant.to, kept.to, &found->from, &found->to))
		return TIME_OUTSIDE;
	return found->to >= kept.from ? TIME_FOUND : TIME_OUTSIDE;
}

/* A typed minute or day is shown whole. A shorter time goes to the middle of the window. */
static struct span window_around(const struct ui *ui, struct span time, struct span kept)
{
	bool is_stored = ui->status.is_stored;
	uint64_t length =
		ui->window.length < span_length(kept)
			? ui->window.length
			: MIN(ui->window.length, is_stored ? USUAL_STORED_LENGTH : USUAL_LENGTH);

	if (span_length(time) >= length)
		return time;
	uint64_t from = subtract_or_zero(span_middle(time), length / 2);

	if (!is_stored)
		from -= from % ui->window.tick;
	from = MIN(from, subtract_or_zero(kept.to, length));
	return (struct span){ from, from + length };
}

static void go_to_time(struct ui *ui, enum dialog_event event)
{
	auto_free char *text = dialog_input(&ui->dialog, event);
	struct span found;
	struct error error;

	if (event != DIALOG_ACCEPTED || !*text || say_if_empty_store(ui) ||
	    !ui->result->timeline.count)
		return;
	struct span kept = { slices_extent(ui->result).from, ui->status.now };
	enum outcome outcome = find_time(ui, text, kept, &found, &error);

	if (outcome == TIME_MISTYPED)
		ui_say(ui, "%s", error.message);
	else if (outcome == TIME_OUTSIDE)
		say_what_there_is(ui, _("Nothing then."));
	if (outcome != TIME_FOUND || say_if_gap(ui, found))
		return;
	/* The open slice is still growing, so no pinned window has it. */
	if (!ui->status.ended)
		kept.to = ui->status.closed_until;
	struct span window = strstr(text, RANGE_WORD) ? found : window_around(ui, found, kept);

	window.to = MIN(window.to, kept.to);
	time_window_choose(&ui->window, ui->result, window);
	ui->stale = true;
}

void ask_for_time(struct ui *ui, enum action action)
{
	dialog_open_prompt(&ui->dialog,
			   ui->status.is_stored
				   ? _("Go to (03:12, 2h ago, or tue 14:00 to 15:00): ")
				   : _("Go to (03:12, 10m ago, or seconds of the run): "),
			   "", go_to_time);
}
