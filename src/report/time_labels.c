#include "report/time_labels.h"

#include "api/task_names.h"
#include "api/wait_keys.h"
#include "base/i18n.h"
#include "base/text.h"

#include <math.h>

/* Lengths within this factor of each other are called the same. */
#define ALIKE 1.2

void label_duration(struct buffer *out, uint64_t length)
{
	double seconds = to_seconds(length), milliseconds = 1000 * seconds;

	if (milliseconds < 999.5)
		buffer_printf(out, _("%.*f ms"), milliseconds < 0.995 ? 2 : milliseconds < 9.95,
			      milliseconds);
	else if (length < 10 * MINUTE)
		buffer_printf(out, _("%.*f s"), seconds < 99.95, seconds);
	else if (length < 2 * HOUR)
		buffer_printf(out, _("%.0f min"), seconds / 60);
	else
		buffer_printf(out, _("%.1f h"), seconds / 3600);
}

void label_stretches(struct buffer *out, const struct result *result, const struct row *row)
{
	struct stretches stretches = row->stretches;
	auto_buffer struct buffer mean = { 0 }, longest = { 0 };

	/* The cells of waits still tell how many there were. */
	if (!result->has_stretches)
		stretches = (struct stretches){ stretches.longest, (double)row->total.samples,
						(double)row->total.weight };
	unsigned long count = (unsigned long)lround(stretches.count);
	unsigned long shorter = (unsigned long)lround(stretches.shorter);

	if (!result->has_longest || !count)
		return;
	label_duration(&mean, (uint64_t)(stretches.time / stretches.count));
	label_duration(&longest, stretches.longest);
	if (count == 1)
		buffer_printf(out, _("once, %s"), longest.bytes);
	else if ((double)stretches.longest <= ALIKE * stretches.time / stretches.count)
		buffer_printf(out, _("%lu times, %s each"), count, mean.bytes);
	else
		buffer_printf(out, _("%lu times, %s each on average and %s at most"), count,
			      mean.bytes, longest.bytes);
	if (shorter)
		buffer_printf(out,
			      ngettext("; and %lu shorter one", "; and %lu shorter ones", shorter),
			      shorter);
}

char lane_mark(struct lane_cell cell)
{
	static const char marks[REASONS][2] = {
		[REASON_NONE] = ":#",     [REASON_LOCK] = "lL",      [REASON_DISK] = "dD",
		[REASON_NETWORK] = "nN",  [REASON_PIPE] = "pP",      [REASON_POLL] = "eE",
		[REASON_TIMER] = "sS",    [REASON_CHILD] = "cC",     [REASON_FAULT] = "fF",
		[REASON_RUNQUEUE] = "qQ", [REASON_THROTTLED] = "tT", [REASON_OTHER] = "oO",
	};
	static const char plain[] = { [LANE_EMPTY] = ' ', [LANE_UNKNOWN] = '?', [LANE_IDLE] = '.' };

	if (cell.fill < LANE_PARTLY)
		return plain[cell.fill];
	return marks[cell.reason][cell.fill == LANE_MOSTLY];
}

const char *lane_meaning(struct lane_cell cell)
{
	if (cell.fill >= LANE_PARTLY)
		return wait_reason_name(cell.reason);
	if (cell.fill == LANE_EMPTY)
		return _("not sampled");
	return cell.fill == LANE_IDLE ? _("idle") : _("unknown");
}

static bool lanes_have(const struct lanes *lanes, struct lane_cell wanted)
{
	vec_foreach(lane, &lanes->all)
		for (const struct lane_cell *cell = lane->cells;
		     cell < lane->cells + lanes->columns; cell++)
			if (cell->reason == wanted.reason &&
			    (cell->fill == wanted.fill ||
			     (cell->fill == LANE_PARTLY && wanted.fill == LANE_MOSTLY)))
				return true;
	return false;
}

static void add_to_legend(struct buffer *out, const struct lanes *lanes, struct lane_cell cell)
{
	if (lanes_have(lanes, cell))
		buffer_printf(out, "%c %s  ", lane_mark(cell), lane_meaning(cell));
}

void label_lane_legend(struct buffer *out, const struct lanes *lanes)
{
	for (enum wait_reason reason = 0; reason < REASONS; reason++)
		add_to_legend(out, lanes, (struct lane_cell){ LANE_MOSTLY, (uint8_t)reason });
	add_to_legend(out, lanes, (struct lane_cell){ LANE_IDLE });
	add_to_legend(out, lanes, (struct lane_cell){ LANE_UNKNOWN });
	buffer_add(out, _("(: and small letters: under half)"));
}

void label_stall(struct buffer *out, const struct stall *stall)
{
	auto_buffer struct buffer task = { 0 }, length = { 0 }, function = { 0 };

	label_task(&task, stall->facts.comm, stall->facts.tid);
	label_duration(&length, span_length(stall->span));
	text_clean(&function, stall->facts.symbol);
	if (stall->facts.reason)
		buffer_printf(out, _("%s waited for %s (%s) in %s"), task.bytes, length.bytes,
			      wait_reason_name(stall->facts.reason), buffer_text(&function));
	else
		buffer_printf(out, _("%s ran for %s in %s"), task.bytes, length.bytes,
			      buffer_text(&function));
}
