/*
 * What heattop did and why, for a bug report. The log is in English, and holds no addresses and no
 * bytes of a sampled program. Any thread may write to it, and never waits: if the descriptor has no
 * room, the line is dropped and counted.
 */
#pragma once

#include "base/mem.h"

enum log_level {
	LOG_ERROR,   /* heattop fails */
	LOG_WARNING, /* the profile is limited */
	LOG_INFO,    /* what was opened, and what changed */
	LOG_DEBUG,   /* each file that was tried */
};

/* The names of the levels, in order and ending with NULL. */
extern const char *const log_level_names[];

/* Lines up to that level go to the pipe, which must not block. -1 ends the log. */
void log_set_output(int fd, enum log_level level);

/* It leaves errno as it was. Control characters in the line are written as \xNN. */
PRINTF_LIKE(2) void log_line(enum log_level level, const char *format, ...);

#define log_error(...) log_line(LOG_ERROR, __VA_ARGS__)
#define log_warning(...) log_line(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LOG_INFO, __VA_ARGS__)
#define log_debug(...) log_line(LOG_DEBUG, __VA_ARGS__)
