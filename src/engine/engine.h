/*
 * The thread that samples and keeps the model. Each function here takes its turn with the model
 * between two batches of records; one thread at a time may call them.
 */
#pragma once

#include "query/querier.h"
#include "source/settings.h"

struct engine_settings {
	const struct host *host;
	struct sampling_settings sampling;
	struct symbol_options symbols;
	struct profile_settings history;
	size_t max_depth;
	const char *input, *record, *baseline; /* recordings; each may be NULL */
	bool record_waits;
	bool untranslated;   /* all of its text is for a machine format */
	bool paced;          /* a replay waits for engine_forget() */
	uint64_t duration;   /* 0 for as long as the targets live */
	uint64_t news_every; /* a multiple of the history's tick; 0 for never */
};

/* Times count from the start of the run. */
struct engine_status {
	uint64_t started_at; /* nanoseconds since the epoch */
	uint64_t now, closed_until;
	bool ended, targets_ended;
	bool loading;
	const char *recording, *baseline; /* what is replayed, and compared with; or NULL */
	int progress;                     /* of a replay, in percent; -1 for a pipe */
	int recording_problem;            /* the errno that ended --record */
	char hostname[65];
	bool stacks, watching_waits;
	enum scope_kind scope;
	size_t cpus;
	/* Of the first process or thread that the scope names: */
	char name[COMM_SIZE];
	size_t threads;
	struct event_info events[MAX_EVENTS];
	size_t event_count;
};

struct engine;

/* The settings must outlive it. NULL on failure. */
struct engine *engine_start(const struct engine_settings *settings, struct error *error);
void engine_destroy(struct engine *engine);

/* Readable at each `news_every`, when names have come, and at the end; until the next status. */
int engine_fd(const struct engine *engine);
void engine_status(struct engine *engine, struct engine_status *status);

struct result *engine_query(struct engine *engine, const struct query *query);
void engine_details(struct engine *engine, struct location location, struct details *details);

/* Takes the records up to now, and stops sampling. Queries still work. */
void engine_stop(struct engine *engine);

/* Begins a new slice, and returns the time. */
uint64_t engine_cut(struct engine *engine);

/* Keeps these spans at their present resolution, until the next call. */
void engine_hold(struct engine *engine, const struct span spans[MAX_HELD]);
void engine_forget(struct engine *engine, uint64_t before);

bool engine_watch_waits(struct engine *engine, bool watch, struct error *error);
void engine_allow_jvm_attach(struct engine *engine);
