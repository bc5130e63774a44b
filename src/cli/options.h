/* The command line. */
#pragma once

#include "base/arena.h"
#include "base/log.h"
#include "engine/engine.h"
#include "report/report.h"

enum activity {
	ACTIVITY_SCREEN,
	ACTIVITY_FRAMES, /* text at every refresh */
	ACTIVITY_REPORT,
	ACTIVITY_CHECK,
	ACTIVITY_LIST_EVENTS,
	ACTIVITY_HELP,
	ACTIVITY_VERSION,
};

static inline bool activity_is_a_run(enum activity activity)
{
	return activity == ACTIVITY_SCREEN || activity == ACTIVITY_FRAMES ||
	       activity == ACTIVITY_REPORT;
}

enum choice {
	CHOICE_DEFAULT,
	CHOICE_YES,
	CHOICE_NO,
};

struct options {
	enum activity activity;
	struct engine_settings engine;
	struct query query; /* its keys are empty for the default ones */
	char **command;     /* or NULL */

	enum format format;
	const char *output, *log;
	enum log_level log_level;
	uint64_t delay, window, every;
	struct columns columns;
	bool off_cpu, no_source;
	size_t priority, first_event;
	regex_t last_frames;
	struct arena strings; /* from the config file */
	string_vec comms, dsos, symbols;

	/* What was typed, from which options_resolve() works out the rest. */
	bool stdio, format_given, stacks_given, call_graph, zero;
	enum choice children;
	enum chains chain_order;
	struct sort_keys field_keys;
};

/*
 * The config file, which may be NULL, gives what the arguments leave open. The options must not
 * move afterwards. Deinitialise them even after a failure.
 */
bool options_parse(struct options *options, const struct host *host, const char *config, int count,
		   char **arguments, struct error *error);

/* Checks that the options agree, and fills in what follows from them. */
bool options_resolve(struct options *options, bool on_terminal, struct error *error);
/* Fits the query to the events and stacks that the run turns out to have. */
void options_fit_run(struct options *options, const struct engine_status *status);

void options_deinit(struct options *options);
