#include "engine/replay_feed.h"

#include "base/i18n.h"
#include "perfdata/replay.h"

#define PROGRESS_EVERY (200 * MILLISECOND)

struct replay_feed {
	struct feed base;
	struct run_state *run;
	struct replay *replay; /* NULL once it is closed */
	struct origin origin;  /* for its DSOs, which outlast that */
	uint64_t next_news;
};

static struct replay_feed *as_replay(const struct feed *feed)
{
	return (struct replay_feed *)feed;
}

/* A stream can name an event after its first records. */
static void update_names(struct replay_feed *feed)
{
	struct run_state *run = feed->run;

	for (size_t i = 0; i < run->status.event_count; i++) {
		struct event_info *event = &run->model.events[i];

		memcpy(event->name, replay_events(feed->replay)->items[i].name, sizeof event->name);
		run->status.events[i] = *event;
	}
}

static void pump(struct feed *base)
{
	struct replay_feed *feed = as_replay(base);
	struct run_state *run = feed->run;
	const struct engine_settings *settings = run->settings;
	uint64_t closed_until = model_closed_until(&run->model);
	bool has_more = replay_pump(feed->replay, settings->duration ? settings->duration : FOREVER,
				    model_sink(&run->model));

	update_names(feed);
	if (!has_more) {
		run_end(run, replay_time(feed->replay));
		return;
	}
	run->status.progress = replay_progress(feed->replay);
	if (clock_now() >= feed->next_news ||
	    (settings->paced && model_closed_until(&run->model) != closed_until)) {
		feed->next_news = clock_now() + PROGRESS_EVERY;
		run->has_news = true;
	}
}

static void stop(struct feed *base, uint64_t time)
{
	struct replay_feed *feed = as_replay(base);

	notices_set(&feed->run->model.notices, "interrupted",
		    N_("The recording was not read to its end."));
	run_end(feed->run, replay_time(feed->replay) + 1);
}

/* For --every: it stays one interval ahead of the reports. */
static bool is_held_back(const struct replay_feed *feed)
{
	const struct model *model = &feed->run->model;

	return feed->run->settings->paced && model->profile.slices.count > 1 &&
	       model_closed_until(model) >= model->profile.slices.items->span.to;
}

static int descriptor(const struct feed *base)
{
	return is_held_back(as_replay(base)) ? -1 : replay_fd(as_replay(base)->replay);
}

static uint64_t next_pump(const struct feed *base)
{
	return is_held_back(as_replay(base)) || replay_must_wait(as_replay(base)->replay) ? FOREVER
											  : 0;
}

static void close_recording(struct feed *base)
{
	replay_close(as_replay(base)->replay);
	as_replay(base)->replay = NULL;
}

static bool selects_by_time(const struct engine_settings *settings)
{
	for (size_t i = 0; i < MAX_MARKS; i++)
		if (settings->history.marks[i] && settings->history.marks[i] != FOREVER)
			return true;
	return settings->duration || settings->paced;
}

static bool has_what_is_asked(const struct run_state *run, const struct replay *replay,
			      struct error *error)
{
	const struct engine_settings *settings = run->settings;
	const struct scope *scope = &settings->sampling.scope;

	if (scope->cpus.count && !replay_has_field(replay, PERF_SAMPLE_CPU))
		return fail(
			error,
			_("%s does not say on which CPU its samples were taken; leave out -C, or record with perf record --sample-cpu"),
			settings->input);
	if (scope->ids.count && !replay_has_field(replay, PERF_SAMPLE_TID))
		return fail(error,
			    _("%s does not say of which task its samples are; leave out -p and -t"),
			    settings->input);
	if (selects_by_time(settings) && !replay_has_field(replay, PERF_SAMPLE_TIME))
		return fail(error, _("%s has samples without times, so it can only be shown whole"),
			    settings->input);
	if (settings->baseline && !replay_has_rates(replay))
		return fail(
			error,
			_("%s has samples without times or periods, so it has no rates to compare"),
			settings->input);

	if (run->status.watching_waits)
		return true;
	if (settings->sampling.waits)
		return fail(error, _("%s has no context switches; record with --off-cpu"),
			    settings->input);
	return run->status.event_count ||
	       fail(error, _("%s has no event that gives samples"), settings->input);
}

struct feed *replay_feed_open(struct run_state *run, struct error *error)
{
	const struct engine_settings *settings = run->settings;
	struct engine_status *status = &run->status;
	struct replay *replay =
		replay_open(settings->input, &settings->sampling.scope, &run->model.notices,
			    run->model.pools[POOL_OPENER], error);

	if (!replay)
		return NULL;
	run_describe_events(run, replay_events(replay));
	status->watching_waits = replay_has_waits(replay);
	/* A recording of nothing but waits is shown as --off-cpu would show it. */
	status->stacks = replay_has_stacks(replay) && (status->stacks || !status->event_count);
	if (!has_what_is_asked(run, replay, error)) {
		replay_close(replay);
		return NULL;
	}
	struct replay_feed feed = { { descriptor, next_pump, pump, stop, .close = close_recording },
				    run,
				    replay,
				    *replay_origin(replay) };

	return xcopy(&feed, sizeof feed);
}

void replay_feed_start(struct feed *base)
{
	struct replay_feed *feed = as_replay(base);
	struct engine_status *status = &feed->run->status;

	model_begin(&feed->run->model, &feed->origin);
	status->recording = feed->run->settings->input;
	wall_clock_observe(&status->clock, 0, feed->origin.started_at);
	status->scope = SCOPE_ALL;
	status->cpus = feed->origin.cpus;
	memcpy(status->hostname, feed->origin.hostname, sizeof status->hostname);
}
