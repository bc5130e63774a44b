/* Records from a recording: for the run itself, or for its baseline. */
#include "engine/engine_state.h"

#include "base/i18n.h"
#include "base/text.h"

#include <poll.h>

#define PROGRESS_EVERY (200 * MILLISECOND)

static void end_replay(struct engine *engine)
{
	engine_end(engine, replay_time(engine->replay));
	replay_close(engine->replay);
	engine->replay = NULL;
}

static void pump(struct engine *engine)
{
	uint64_t closed_until = engine->model.profile.open.span.from;

	if (!replay_pump(engine->replay, engine->stop_at, engine_sink(engine))) {
		end_replay(engine);
		return;
	}
	engine->status.progress = replay_progress(engine->replay);
	if (clock_now() >= engine->next_news ||
	    (engine->settings->paced && engine->model.profile.open.span.from != closed_until)) {
		engine->next_news = clock_now() + PROGRESS_EVERY;
		engine->has_news = true;
	}
}

static void stop(struct engine *engine)
{
	notices_set(&engine->model.notices, "interrupted",
		    N_("The recording was not read to its end."));
	engine->stop_at = replay_time(engine->replay) + 1;
	engine_end(engine, engine->stop_at);
}

static bool is_held_back(const struct engine *engine)
{
	return engine->settings->paced && engine->model.profile.slices.count > 1;
}

static int descriptor(const struct engine *engine)
{
	return is_held_back(engine) ? -1 : replay_fd(engine->replay);
}

static uint64_t next_pump(const struct engine *engine)
{
	return is_held_back(engine) || replay_fd(engine->replay) >= 0 ? FOREVER : 0;
}

bool replay_feed_open(struct engine *engine, struct error *error)
{
	const struct engine_settings *settings = engine->settings;

	engine->replay = replay_open(settings->input, &settings->sampling.scope,
				     &engine->model.notices, error);
	if (!engine->replay)
		return false;
	engine_describe_events(engine, replay_events(engine->replay));
	engine->status.watching_waits = replay_has_waits(engine->replay);
	if (!engine->status.watching_waits &&
	    (settings->sampling.waits_only || !engine->status.event_count))
		return fail(error,
			    settings->sampling.waits_only
				    ? _("%s has no context switches; record with --off-cpu")
				    : _("%s has no event that gives samples"),
			    settings->input);
	return true;
}

void replay_feed_start(struct engine *engine)
{
	static const struct feed feed = { descriptor, next_pump, pump, stop };
	struct engine_status *status = &engine->status;

	engine->origin = *replay_origin(engine->replay);
	model_begin(&engine->model, &engine->origin);
	engine->feed = &feed;
	engine->stop_at = engine->settings->duration ? engine->settings->duration : FOREVER;
	status->recording = engine->settings->input;
	wall_clock_observe(&status->clock, 0, engine->origin.started_at);
	status->scope = SCOPE_ALL;
	status->cpus = engine->origin.cpus;
	memcpy(status->hostname, engine->origin.hostname, sizeof status->hostname);
}

bool baseline_read(struct engine *engine, event_spec_vec *events, struct error *error)
{
	static const struct scope everything;
	const struct engine_settings *settings = engine->settings;
	struct model *model = &engine->model;
	struct replay *replay =
		replay_open(settings->baseline, &everything, &model->notices, error);

	if (!replay)
		return false;
	engine->baseline_origin = *replay_origin(replay);
	model_begin(model, &engine->baseline_origin);
	/* It leaves half of the memory to the run itself. */
	model->profile.settings =
		(struct profile_settings){ settings->history.budget / 2, FOREVER, FOREVER };
	model->profile.next_cut = FOREVER;
	while (replay_pump(replay, FOREVER, engine_sink(engine))) {
		model_tend(model);
		if (replay_fd(replay) >= 0)
			poll(&(struct pollfd){ replay_fd(replay), POLLIN }, 1, -1);
	}
	model_advance(model, replay_time(replay));
	model_cut(model);
	model_tend(model);
	profile_set_aside(&model->profile, &settings->history);
	model_begin(model, NULL);
	vec_foreach(event, replay_events(replay))
		vec_push(events, *event);
	replay_close(replay);
	engine->status.baseline = settings->baseline;
	return true;
}

/* Modifiers aside. The cores of cycles are worked out from the rate, which must then agree too. */
static bool are_comparable(const struct event_spec *before, const struct event_info *now)
{
	size_t length = strcspn(now->name, before->attr.type == PERF_TYPE_TRACEPOINT ||
							   before->attr.type == PERF_TYPE_RAW
						   ? ""
						   : ":");

	return strncmp(before->name, now->name, length) == 0 && strchr(":", before->name[length]) &&
	       (now->in_nanoseconds || !now->measures_time ||
		now->frequency == (before->attr.freq ? before->attr.sample_freq : 0));
}

bool baseline_match(struct engine *engine, const event_spec_vec *events, struct error *error)
{
	cell_vec *cells = &engine->model.profile.reference.cells[MEASURE_SAMPLES];
	uint8_t place_of[MAX_EVENTS];
	bool has_first = !engine->status.event_count;
	size_t kept = 0;

	memset(place_of, UINT8_MAX, sizeof place_of);

	for (size_t now = 0; now < engine->status.event_count; now++) {
		for (size_t before = 0; before < events->count; before++) {
			if (place_of[before] == UINT8_MAX &&
			    are_comparable(&events->items[before], &engine->status.events[now])) {
				place_of[before] = (uint8_t)now;
				has_first |= !now;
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
	return has_first ||
	       fail(error,
		    _("the baseline %s has no samples of %s at this rate; compare runs with the same -e and -F"),
		    engine->settings->baseline, engine->status.events[0].name);
}
