/* What the screen is told when it starts. */
#pragma once

#include "api/scope.h"
#include "report/figures.h"

#include <termios.h>

/* Of the sampled command, which runs in the background while the screen is up. */
enum command_state {
	COMMAND_ABSENT,
	COMMAND_RUNNING,
	COMMAND_STOPPED,
	COMMAND_WANTS_TERMINAL,
};

struct ui_settings {
	const struct scope *scope;
	struct query query; /* from the command line; it has no keys if the default ones apply */
	uint64_t window, tick;
	uint64_t duration; /* after which the screen closes; 0 for never */
	struct columns columns;
	bool no_source;

	/* When one of these is readable, `take_signals` is called and says whether to quit. */
	int signals[2];
	bool (*take_signals)(void *context);
	/* This is called before the terminal is given back, which blocks if it is stopped. */
	void (*begin_quitting)(void *context, bool by_ctrl_c);

	enum command_state (*command_state)(void *context);
	void (*suspend_command)(void *context, bool suspended);
	/* Returns when the screen may have the terminal again, and says whether to quit. */
	bool (*lend_terminal)(void *context, const struct termios *screens_modes);

	void *context;
};
