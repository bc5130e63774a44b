/* What a shell would do for the sampled command: lending it the terminal, and ending it. */
#pragma once

#include "cli/session.h"

/*
 * Gives the command the terminal, which the screen has left, until Ctrl-Z is pressed or the run
 * ends. Returns whether a stop signal came.
 */
bool job_lend_terminal(struct session *session, const struct termios *screens_modes);

/*
 * Ends the command and all of its descendants, unless it has ended by itself. They get Ctrl-C if
 * that stopped the run, then SIGTERM and then SIGKILL, with time to save their work between these.
 */
void job_end(struct session *session);
