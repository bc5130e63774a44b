#include "engine/baseline.h"

#include "base/i18n.h"
#include "engine/collect.h"
#include "perfdata/replay.h"
#include "store/reader.h"
#include "store/snapshot.h"

#include <poll.h>

static const struct scope everything;

static bool lack_rates(const char *path, struct error *error)
{
	return fail(error,
		    _("%s has samples without times or periods, so it has no rates to compare"),
		    path);
}

/* A tracepoint's name has a colon of its own, after which come other letters than modifiers. */
static void add_stored_event(struct baseline *baseline, const struct event_info *event)
{
	const char *rest = event->name + strcspn(event->name, ":");
	struct baseline_event known = { .is_timed = event->timed,
					.is_clock = event->in_nanoseconds,
					.has_own_colon = rest[strspn(rest, ":ukhGHp")] };

	memcpy(known.name, event->name, sizeof known.name);
	vec_push(&baseline->events, known);
}

/* The reference is as long as the time that was recorded, without the gaps. */
static bool read_stored(struct baseline *baseline, struct run_state *run, struct error *error)
{
	const struct engine_settings *settings = run->settings;
	struct profile *profile = &run->model.profile;
	struct store_reader *reader = store_reader_open(
		settings->baseline, profile, &run->model.dsos,
		(struct block_selection){ &everything, run->status.stacks }, error);
	CLEANUP(loaded_slices_deinit) struct loaded_slices loaded = { 0 };
	bool has_rates = true;
	int wanted = -1;

	if (!reader)
		return false;
	const struct catalog *catalog = store_reader_catalog(reader);

	for (size_t i = 0; i < catalog->event_count; i++) {
		add_stored_event(baseline, &catalog->events[i]);
		has_rates &= !catalog->events[i].lacks_times && !catalog->events[i].lacks_periods;
		wanted = 0;
	}
	store_reader_load(
		reader,
		&(struct load_request){ { { 0, FOREVER } },
					settings->history.budget / 2 / BYTES_OF_LOADED_CELL,
					.event = wanted },
		&loaded);
	vec_foreach(slice, &loaded.snapshot.slices)
		profile_add_to_reference(profile, slice);
	vec_foreach(problem, &loaded.problems)
		notices_set(&run->model.notices, "baseline", "%s", *problem);
	store_reader_close(reader);
	return has_rates || lack_rates(settings->baseline, error);
}

static void add_recorded_event(struct baseline *baseline, const struct event_spec *event)
{
	struct baseline_event known = { .is_timed = event->timed,
					.is_clock = event_is_clock(&event->attr),
					.has_own_colon = event->attr.type == PERF_TYPE_TRACEPOINT ||
							 event->attr.type == PERF_TYPE_RAW };

	memcpy(known.name, event->name, sizeof known.name);
	vec_push(&baseline->events, known);
}

static bool read_recording(struct baseline *baseline, struct run_state *run, struct error *error)
{
	const struct engine_settings *settings = run->settings;
	struct model *model = &run->model;
	struct replay *replay = replay_open(settings->baseline, &everything, &model->notices,
					    model->pools[POOL_OPENER], error);

	if (!replay)
		return false;
	if (!replay_has_rates(replay)) {
		replay_close(replay);
		return lack_rates(settings->baseline, error);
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
		add_recorded_event(baseline, event);
	replay_close(replay);
	return true;
}

bool baseline_read(struct baseline *baseline, struct run_state *run, struct error *error)
{
	run->status.baseline = run->settings->baseline;
	return path_is_stored(run->settings->baseline) ? read_stored(baseline, run, error)
						       : read_recording(baseline, run, error);
}

/* Modifiers aside. */
static bool are_comparable(const struct baseline_event *before, const struct event_info *now)
{
	size_t length = strcspn(now->name, before->has_own_colon ? "" : ":");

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
	const baseline_event_vec *events = &baseline->events;
	cell_vec *cells = &run->model.profile.reference.cells[MEASURE_SAMPLES];
	uint8_t place_of[MAX_EVENTS];
	bool has_first = !run->status.event_count, keeps_timing = false;
	size_t kept = 0;

	memset(place_of, UINT8_MAX, sizeof place_of);
	vec_foreach(event, events)
		if (event->is_timed && event->is_clock)
			apply_timing(&run->model.profile.reference,
				     (size_t)(event - events->items));
	for (size_t now = 0; now < run->status.event_count; now++) {
		for (size_t before = 0; before < events->count; before++) {
			if (place_of[before] == UINT8_MAX &&
			    are_comparable(&events->items[before], &run->status.events[now])) {
				place_of[before] = (uint8_t)now;
				has_first |= !now;
				keeps_timing |= events->items[before].is_timed &&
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
