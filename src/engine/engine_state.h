/* What the engine's loop shares with its two sources of records. */
#pragma once

#include "engine/engine.h"
#include "engine/model.h"
#include "perfdata/replay.h"
#include "sampling/live.h"

struct engine;

/* Where records come from. */
struct feed {
	/* What to poll, or -1; and when to pump at the latest. */
	int (*fd)(const struct engine *engine);
	uint64_t (*next_pump)(const struct engine *engine);
	/* It calls engine_end() once there is no more. */
	void (*pump)(struct engine *engine);
	/* Takes what belongs to the time up to now, and ends. */
	void (*stop)(struct engine *engine);
};

struct engine {
	const struct engine_settings *settings;
	struct model model;
	const struct feed *feed; /* NULL once it has ended */
	struct live *live;
	struct replay *replay;
	struct origin origin, baseline_origin;
	struct engine_status status;
	uint64_t stop_at, next_pump, next_news, pumped_at;
	pthread_mutex_t lock; /* over all the rest */
	pthread_mutex_t
		next_turn; /* held while waiting for the lock, so that neither side starves */
	int wake, news;    /* eventfds: for the engine's thread, and for its user */
	bool has_news;
	int recording_problem;
	pthread_t thread;
	bool running, quitting;
};

static inline struct record_sink engine_sink(struct engine *engine)
{
	return (struct record_sink){ model_take, &engine->model };
}

void engine_describe_events(struct engine *engine, const event_spec_vec *events);
void engine_end(struct engine *engine, uint64_t time);

/* live_feed.c */
bool live_feed_open(struct engine *engine, struct error *error);
/* Begins the run, once nothing else can fail. */
bool live_feed_start(struct engine *engine, struct error *error);

/* Takes the records up to now, if sampling goes on. */
void live_feed_catch_up(struct engine *engine);

/* replay_feed.c */
bool replay_feed_open(struct engine *engine, struct error *error);
void replay_feed_start(struct engine *engine);
/* Reads the baseline into the profile's reference, and leaves its events in `events`. */
bool baseline_read(struct engine *engine, event_spec_vec *events, struct error *error);
/* Gives its samples the places that their events have in this run. */
bool baseline_match(struct engine *engine, const event_spec_vec *events, struct error *error);
