/*
 * Owns the terminal, and gives it back on every way out: quitting, Ctrl-Z, signals and crashes.
 *
 * A write to a terminal blocks while it is stopped or nobody reads it. In raw mode Ctrl-C would
 * then be a key that is never read, so for the length of each write it raises SIGINT instead.
 */
#pragma once

#include "base/error.h"

#include <curses.h>
#include <termios.h>

struct terminal {
	SCREEN *screen;
	FILE *input;
	int signals; /* readable on a resize, a stop or a continue */
};

/* Close it even after a failure. */
bool terminal_open(struct terminal *terminal, struct error *error);
void terminal_close(struct terminal *terminal);

/* Shows what has been drawn. If keys are waiting, it shows nothing and returns false. */
bool terminal_update(struct terminal *terminal);

/* Restores the modes of an open terminal without blocking. Any thread may call it. */
void terminal_rescue(void);

/* Acts on the signals. The screen must be drawn again afterwards. */
void terminal_take_signals(struct terminal *terminal);

/* The modes that the screen reads keys in. */
const struct termios *terminal_modes(void);

/* Between these two, the terminal is as it was before the screen opened. */
void terminal_leave(void);
void terminal_return(void);

/* Returns when we are continued. Ctrl-Z stops the whole job, as it would in any other mode. */
void terminal_suspend(bool whole_job);
