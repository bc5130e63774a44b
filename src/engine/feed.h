/*
 * A feed brings records to the model: from the running kernel (live_feed.c) or from a recording
 * (replay_feed.c). That of a store (store_feed.c) brings slices instead. The engine's loop drives
 * it, and both share the state of the run.
 */
#pragma once

#include "api/status.h"
#include "engine/excerpts.h"
#include "engine/intake.h"
#include "engine/settings.h"

/* It may be used only under the model's lock. */
struct run_state {
	const struct engine_settings *settings;
	struct model model;
	struct engine_status status;
	struct recorder *recorder; /* until the run is destroyed; or NULL */
	bool has_news;             /* for the screen or the reports */
};

void event_info_set_rate(struct event_info *event, const struct event_spec *spec);

/* Gives the run its events. */
void run_describe_events(struct run_state *run, const event_spec_vec *events);

/* For a feed to say that it has no records after that record time. */
void run_end(struct run_state *run, uint64_t time);

/*
 * The first member of a feed's own struct, which free() releases. Those before `close` are called
 * only until the run ends.
 */
struct feed {
	/* What to poll, or -1; and when to pump at the latest. */
	int (*fd)(const struct feed *feed);
	uint64_t (*next_pump)(const struct feed *feed);
	/* Hands the model a bounded number of records. */
	void (*pump)(struct feed *feed);
	/* Has the run end at that time of our own clock, or as soon after as it can. */
	void (*stop)(struct feed *feed, uint64_t time);
	/* Hands the model all records up to now. It may be NULL. */
	void (*catch_up)(struct feed *feed);

	/* These may take long, and are called without the lock. */

	/* After each pump. It may be NULL. */
	void (*maintain)(struct feed *feed);
	/* Starts or stops reporting waits. NULL for a recording. */
	bool (*watch_waits)(struct feed *feed, bool watch, struct error *error);
	/* As engine_include_descendants(). NULL for a recording. */
	bool (*include_descendants)(struct feed *feed, size_t *count, struct error *error);
	/* Releases the source once the run has ended. It may be called again. */
	void (*close)(struct feed *feed);

	/* Only a feed that keeps the slices itself has these. They are called under the lock. */

	/* As model_query() and model_excerpt(), on the thread that asks. */
	struct result *(*answer)(struct feed *feed, const struct query *query);
	struct excerpt *(*take_excerpt)(struct feed *feed, const struct query *query);
	void (*destroy)(struct feed *feed);
};
