/*
 * The cli folder turns a command line into a run. command_line.h and config.h read options as they
 * were given, by the table in option_table.h; parse_options.h applies them to the struct below; and
 * resolve_options.h checks them against each other and derives the rest. main() then opens a
 * session (session.h), which owns the engine, the sampled command and the signals, and runs either
 * the screen or reporting.h in it. Output goes through writer.h so that it cannot block the main
 * thread, and watchdog.h ends the process if that thread is stuck anyway when it should stop.
 */
#pragma once

#include "base/arena.h"
#include "base/log.h"
#include "engine/engine.h"
#include "push/settings.h"
#include "report/report.h"
#include "store/settings.h"

enum activity {
	ACTIVITY_SCREEN,
	ACTIVITY_FRAMES, /* text at every refresh */
	ACTIVITY_REPORT,
	ACTIVITY_DAEMON,
	ACTIVITY_CHECK,
	ACTIVITY_LIST_EVENTS,
	ACTIVITY_HELP,
	ACTIVITY_VERSION,
};

static inline bool activity_is_a_run(enum activity activity)
{
	return activity == ACTIVITY_SCREEN || activity == ACTIVITY_FRAMES ||
	       activity == ACTIVITY_REPORT || activity == ACTIVITY_DAEMON;
}

enum choice {
	CHOICE_DEFAULT,
	CHOICE_YES,
	CHOICE_NO,
};

/* The ends of a range that were given as times of day (base/moment.h). Each may be NULL. */
struct moment_texts {
	const char *from, *to;
};

struct options {
	enum activity activity;
	struct engine_settings engine;
	struct query query; /* its keys are empty for the default ones */
	char **command;     /* or NULL */

	struct store_settings store;
	struct push_settings push;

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
	string_vec files_read; /* the config file and the file:// lists */

	/* What was typed, from which options_resolve() works out the rest. */
	bool stdio, format_given, stacks_given, frames_given, call_graph, zero, lanes, stalls;
	bool daemon, past, log_level_given;
	bool input_is_stored;
	struct moment_texts window_moments, baseline_moments;
	enum choice children;
	enum chains chain_order;
	struct sort_keys field_keys;
};

/* Sets the defaults. The options point into themselves later, so they must not move. */
void options_init(struct options *options, const struct host *host);
void options_deinit(struct options *options);
