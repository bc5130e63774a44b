/* One run: the engine, the command, and the signals that end them. */
#pragma once

#include "cli/command.h"
#include "cli/options.h"

struct session {
	struct options *options;
	struct engine *engine;
	struct command command;
	int stop_signals, child_signals; /* signalfds */
	bool interrupted;
};

/* Close it even after a failure. */
bool session_open(struct session *session, struct options *options, struct error *error);

/* Ends the run. Fails if it was being recorded, and not all of it could be. */
bool session_finish_recording(struct session *session, struct error *error);

/* Returns the command's exit status if it ended by itself, or 0. */
int session_close(struct session *session);

/*
 * Takes in signals, after one of the two descriptors was readable. Sampling stops when we are told
 * to stop or the command ends; the result says whether it was the former.
 */
bool session_attend(struct session *session);

/* Sleeps until the engine has news or a signal comes, and returns as session_attend() does. */
bool session_wait(struct session *session);
