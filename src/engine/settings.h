/* What a run is to do. */
#pragma once

#include "debuginfo/symbol_options.h"
#include "profile/profile.h"
#include "sampling/settings.h"

struct engine_settings {
	const struct host *host;
	struct sampling_settings sampling;
	struct symbol_options symbols;
	struct profile_settings history;
	size_t max_depth;
	const char *input, *record, *baseline; /* each may be NULL */
	bool record_waits;
	bool command_lines;        /* are read */
	bool counts_command_lines; /* samples are told apart by them, so they are read more often */
	bool follows_store;        /* if the input is one */
	bool is_recorder;          /* its slices end by the time of day, and it keeps few tables */
	bool untranslated;         /* all of its text is for a machine format */
	bool paced;                /* a replay waits for engine_forget() */
	uint64_t duration;         /* 0 for as long as the targets live */
	uint64_t news_every;       /* a multiple of the history's tick; 0 for never */
};
