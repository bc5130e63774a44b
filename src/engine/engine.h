/*
 * The thread that samples and keeps the model. Each function here takes its turn with the model
 * between two batches of records; one thread at a time may call them.
 */
#pragma once

#include "api/engine.h"
#include "debuginfo/symbol_options.h"
#include "profile/profile.h"
#include "sampling/settings.h"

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

/* The settings must outlive it. NULL on failure. */
struct engine *engine_start(const struct engine_settings *settings, struct error *error);

/*
 * Stops sampling, and waits until the recording, if there is one, is written. It gives up on a disk
 * that takes nothing for `patience`. Fails if the file lacks a part of the run.
 */
bool engine_finish_recording(struct engine *engine, uint64_t patience, struct error *error);

void engine_destroy(struct engine *engine);
