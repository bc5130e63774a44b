#include "ui/spikes.h"

#include "base/i18n.h"
#include "report/time_labels.h"
#include "ui/requests.h"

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

static void add_spikes(struct ui *ui, const struct result *result, const spike_vec *spikes,
		       bool tall)
{
	vec_foreach(spike, spikes)
		if ((spike->factor >= TALL) == tall && !is_made_of_stalls(result, spike))
			vec_push(&ui->spikes.stops, { spike->span });
}

static void add_stalls(struct ui *ui, const struct result *result, bool usual)
{
	vec_foreach(stall, &result->stalls) {
		struct buffer text = { 0 };

		if (stall->is_usual != usual)
			continue;
		label_stall(&text, stall);
		vec_push(&ui->spikes.stops,
			 { stall->span, buffer_take(&text), stall->facts.reason });
	}
}

static void go_to_stop(struct ui *ui, size_t index)
{
	struct spikes *spikes = &ui->spikes;
	const struct spike_stop *stop = &spikes->stops.items[index];

	if (stop->text)
		time_window_choose_exactly(&ui->window, stop->span);
	else
		time_window_choose(&ui->window, ui->result, stop->span);
	if (stop->is_wait)
		ui->base_query.measure = MEASURE_WAITS;
	spikes->shown = index;
	spikes->pinned = ui->window.pinned;
	trail_position(&ui->trail)->cursor = 0;
	ui_say(ui, _("%zu of %zu: %s."), index + 1, spikes->stops.count,
	       stop->text ? stop->text : _("a spike"));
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

void next_spike(struct ui *ui, enum action action)
{
	struct spikes *spikes = &ui->spikes;
	struct query query = ui->query;
	uint64_t selection = hash_mix(filter_hash(&query.filter), query.event);

	if (spikes->stops.count && spikes->selection == selection &&
	    span_equal(spikes->pinned, ui->window.pinned)) {
		go_to_stop(ui, (spikes->shown + 1) % spikes->stops.count);
		return;
	}
	spikes_deinit(spikes);
	spikes->selection = selection;
	query.stalls =
		ui_wants_waits(ui) || ui->status.watching_waits ? STALLS_OF_BOTH : STALLS_OF_RUNS;
	query.stalls_anywhere = true;
	query.lane_columns = 0;
	request_query(ui, &query, BEFORE_NEXT_KEY, take_stalls, NULL);
}
