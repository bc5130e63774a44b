/* The screen, in a tmux server of the test's own. */
#pragma once

#include "tests/support/reports.h"

#define TMUX "tmux -u -f /dev/null -S tmux "

#define need_screen()                 \
	do {                          \
		need_sampling();      \
		skip_without("tmux"); \
	} while (0)

/* Types a command into a shell. When it ends, the shell prints "status=N". */
PRINTF_LIKE(3) void screen_open(int columns, int lines, const char *pattern, ...);

/* As tmux's send-keys takes them. */
void press(const char *keys);
/* As xterm reports it. */
void click(int x, int y);
const char *screen_text(void);

/* Waits until it matches the one and not the other, which may be NULL; and returns its text. */
const char *shows(const char *present, const char *absent);

/*
 * Opens the list of notices, and waits until one matches. Their number tells a test nothing, as a
 * busy host can add one about steal time at any moment.
 */
void open_notices(const char *pattern);
void close_notices(void);

/* The pid of the program that the shell runs. */
pid_t screen_program(void);
