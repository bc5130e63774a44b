/* Owns the terminal, and gives it back on every way out: quitting, Ctrl-Z, signals and crashes. */
#pragma once

#include "base/error.h"

#include <curses.h>

struct terminal {
	SCREEN *screen;
	FILE *input;
	int signals; /* readable on a resize, a stop or a continue */
};

bool terminal_open(struct terminal *terminal, struct error *error);
void terminal_close(struct terminal *terminal);

/* Acts on the signals. The screen must be drawn again afterwards. */
void terminal_attend(struct terminal *terminal);

/* Returns when we are continued. Ctrl-Z stops the whole job, as it would in any other mode. */
void terminal_suspend(bool whole_job);
