#include "ui/spikes.h"

#include "base/i18n.h"
#include "report/labels.h"
#include "report/time_labels.h"
#include "ui/requests.h"
#include "ui/slices.h"
#include "ui/store_remarks.h"
#include "ui/stored_spikes.h"

/* A spike that is lower than this many times the usual height comes after the stalls. */
#define TALL 1.5

void spikes_deinit(struct spikes *spikes)
{
	vec_foreach(stop, &spikes->stops)
		free(stop->text);
	vec_free(&spikes->stops);
}

/* A slice that is high only for a brief stall within it would show that stall less clearly. */
static bool is_made_of_stalls(const struct result *result, const struct spike *spike)
{
	double excess =
		result_value(result, &result->window, &(struct amount){ .weight = spike->excess });
	uint64_t stalled = 0;

	vec_foreach(stall, &result->stalls)
		stalled += span_overlap(stall->span, spike->span);
	return result_counts_cores(result) && 2 * (double)stalled >= excess &&
	       2 * stalled < span_length(spike->span);
}

static void add_height(struct buffer *out, const struct result *result, double height)
{
	struct summary second = { .span.to = SECOND, .timing = result->window.timing };
	struct amount amount = { .weight = (uint64_t)(height * SECOND) };

	label_rate(out, result, result_rate(result, &second, &amount), false);
}

static void add_spike(struct ui *ui, const struct result *result, const struct spike *spike)
{
	auto_buffer struct buffer length = { 0 }, height = { 0 }, usual = { 0 };

	label_duration(&length, span_length(spike->span));
	add_height(&height, result, spike->height);
	add_height(&usual, result, spike->usual);
	vec_push(&ui->spikes.stops,
		 { spike->span,
		   xasprintf(ui_wants_waits(ui) ? _("spike at %s for %s: %s threads, usually %s")
			     : result_counts_cores(result)
				     ? _("spike at %s for %s: %s cores, usually %s")
				     : _("spike at %s for %s: %s a second, usually %s"),
			     ui_moment(ui, spike->span.from).text, length.bytes, height.bytes,
			     usual.bytes) });
}

static void add_spikes(struct ui *ui, const struct result *result, const spike_vec *spikes,
		       bool tall)
{
	vec_foreach(spike, spikes)
		if ((spike->height >= TALL * spike->usual) == tall &&
		    !is_made_of_stalls(result, spike))
			add_spike(ui, result, spike);
}

static void add_stalls(struct ui *ui, const struct result *result, bool usual)
{
	vec_foreach(stall, &result->stalls) {
		struct buffer text = { 0 };

		if (stall->is_usual != usual)
			continue;
		label_stall(&text, stall);
		vec_push(&ui->spikes.stops,
			 { stall->span, buffer_take(&text), true, stall->facts.reason });
	}
}

static void go_to_stop(struct ui *ui, size_t index)
{
	struct spikes *spikes = &ui->spikes;
	const struct spike_stop *stop = &spikes->stops.items[index];

	if (stop->is_stall)
		time_window_choose_exactly(&ui->window, stop->span);
	else
		time_window_choose(&ui->window, ui->result, stop->span);
	if (stop->is_wait)
		ui->base_query.measure = MEASURE_WAITS;
	spikes->shown = index;
	spikes->pinned = ui->window.pinned;
	trail_position(&ui->trail)->cursor = 0;
	ui_say(ui, _("%zu of %zu: %s."), index + 1, spikes->stops.count, stop->text);
	ui->stale = true;
}

static void take_stalls(struct ui *ui, struct answer *answer)
{
	const struct result *result = answer->result;
	spike_vec spikes = { 0 };

	time_window_find_spikes(&ui->window, result, ui_wants_waits(ui) ? ui->waits_since : 0,
				&spikes);
	add_spikes(ui, result, &spikes, true);
	add_stalls(ui, result, false);
	add_spikes(ui, result, &spikes, false);
	add_stalls(ui, result, true);
	vec_free(&spikes);
	if (ui->spikes.stops.count)
		go_to_stop(ui, 0);
	else
		ui_say(ui,
		       _("No time stands out. A zoom or a filter can show one function's spikes."));
}

static void take_stored_timeline(struct ui *ui, struct answer *answer)
{
	struct span searched = answer->query->timeline_span;
	spike_vec spikes = { 0 };

	find_stored_spikes(answer->result, searched, &spikes);
	vec_foreach(spike, &spikes)
		add_spike(ui, answer->result, spike);
	vec_free(&spikes);
	if (ui->spikes.stops.count)
		go_to_stop(ui, 0);
	else
		ui_say(ui,
		       _("No time stands out since %s. A zoom or a filter can show one function's spikes."),
		       ui_moment(ui, searched.from).text);
}

/* The search goes back a day, or to the start of the timeline if that is earlier. */
static void search_store(struct ui *ui, struct query *query)
{
	uint64_t from = MIN(subtract_or_zero(ui->status.now, DAY), query->timeline_span.from);

	query->timeline_span =
		(struct span){ MAX(from, slices_extent(ui->result).from), ui->status.now };
	ui->spikes.searched_from = from;
	ui->spikes.zoom = ui->timeline.zoom;
	request_query(ui, query, BEFORE_NEXT_KEY, take_stored_timeline, NULL);
}

void next_spike(struct ui *ui, enum action action)
{
	struct spikes *spikes = &ui->spikes;
	struct query query = ui->query;
	uint64_t selection = hash_mix(filter_hash(&query.filter), query.event);

	if (say_if_empty_store(ui))
		return;
	if (ui->status.is_stored)
		selection = hash_mix(selection, query.measure);
	/* Zooming out on a store has brought more time into view than was searched. */
	bool reaches_further = ui->status.is_stored && ui->timeline.zoom > spikes->zoom &&
			       query.timeline_span.from < spikes->searched_from;

	if (spikes->stops.count && spikes->selection == selection && !reaches_further &&
	    span_equal(spikes->pinned, ui->window.pinned)) {
		go_to_stop(ui, (spikes->shown + 1) % spikes->stops.count);
		return;
	}
	spikes_deinit(spikes);
	spikes->selection = selection;
	query.lane_columns = 0;
	if (ui->status.is_stored) {
		search_store(ui, &query);
		return;
	}
	query.stalls =
		ui_wants_waits(ui) || ui->status.watching_waits ? STALLS_OF_BOTH : STALLS_OF_RUNS;
	query.stalls_anywhere = true;
	request_query(ui, &query, BEFORE_NEXT_KEY, take_stalls, NULL);
}
