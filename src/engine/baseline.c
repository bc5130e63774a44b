#include "engine/baseline.h"

#include "base/i18n.h"
#include "engine/collect.h"
#include "perfdata/replay.h"

#include <poll.h>

bool baseline_read(struct baseline *baseline, struct run_state *run, struct error *error)
{
	static const struct scope everything;
	const struct engine_settings *settings = run->settings;
	struct model *model = &run->model;
	struct replay *replay = replay_open(settings->baseline, &everything, &model->notices,
					    model->pools[POOL_OPENER], error);

	if (!replay)
		return false;
	if (!replay_has_rates(replay)) {
		replay_close(replay);
		return fail(
			error,
			_("%s has samples without times or periods, so it has no rates to compare"),
			settings->baseline);
	}
	baseline->origin = *replay_origin(replay);
	model_begin(model, &baseline->origin);
	/* It leaves half of the memory to the run itself. */
	model->profile.settings =
		(struct profile_settings){ settings->history.budget / 2, FOREVER, FOREVER };
	model->profile.next_cut = FOREVER;
	while (replay_pump(replay, FOREVER, model_sink(model))) {
		model_tend(model);
		if (replay_must_wait(replay))
			poll(&(struct pollfd){ replay_fd(replay) >= 0
						       ? replay_fd(replay)
						       : workers_fd(model->pools[POOL_OPENER]),
					       POLLIN },
			     1, -1);
	}
	model_advance(model, replay_time(replay));
	model_cut(model);
	model_tend(model);
	profile_set_aside(&model->profile, &settings->history);
	model_begin(model, NULL);
	vec_foreach(event, replay_events(replay))
		vec_push(&baseline->events, *event);
	replay_close(replay);
	run->status.baseline = settings->baseline;
	return true;
}

/* Modifiers aside. */
static bool are_comparable(const struct event_spec *before, const struct event_info *now)
{
	size_t length = strcspn(now->name, before->attr.type == PERF_TYPE_TRACEPOINT ||
							   before->attr.type == PERF_TYPE_RAW
						   ? ""
						   : ":");

	return strncmp(before->name, now->name, length) == 0 && strchr(":", before->name[length]);
}

/* Makes the weights of a timed clock the CPU time that they stand for, as any other clock's are. */
static void apply_timing(struct slice *reference, size_t event)
{
	struct timing timing = reference->timing;

	reference->timing = (struct timing){ 0 };
	if (!timing.weight || !timing.cpu_time)
		return;
	double factor = (double)timing.cpu_time / (double)timing.weight;

	vec_foreach(cell, &reference->cells[MEASURE_SAMPLES])
		if (cell->key.event == event)
			cell->weight = (uint64_t)((double)cell->weight * factor);
}

bool baseline_match(const struct baseline *baseline, struct run_state *run, struct error *error)
{
	const event_spec_vec *events = &baseline->events;
	cell_vec *cells = &run->model.profile.reference.cells[MEASURE_SAMPLES];
	uint8_t place_of[MAX_EVENTS];
	bool has_first = !run->status.event_count, keeps_timing = false;
	size_t kept = 0;

	memset(place_of, UINT8_MAX, sizeof place_of);
	vec_foreach(event, events)
		if (event->timed && event_is_clock(&event->attr))
			apply_timing(&run->model.profile.reference,
				     (size_t)(event - events->items));
	for (size_t now = 0; now < run->status.event_count; now++) {
		for (size_t before = 0; before < events->count; before++) {
			if (place_of[before] == UINT8_MAX &&
			    are_comparable(&events->items[before], &run->status.events[now])) {
				place_of[before] = (uint8_t)now;
				has_first |= !now;
				keeps_timing |= events->items[before].timed &&
						run->status.events[now].timed;
				break;
			}
		}
	}
	vec_foreach(cell, cells) {
		cell->key.event = place_of[cell->key.event];
		if (cell->key.event != UINT8_MAX)
			cells->items[kept++] = *cell;
	}
	cells->count = kept;
	if (!keeps_timing)
		run->model.profile.reference.timing = (struct timing){ 0 };
	return has_first ||
	       fail(error, _("the baseline %s has no samples of %s; compare runs with the same -e"),
		    run->settings->baseline, run->status.events[0].name);
}

void baseline_deinit(struct baseline *baseline)
{
	vec_free(&baseline->events);
}
