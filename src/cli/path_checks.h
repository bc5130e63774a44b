/*
 * Checks on the paths of the command line, before a run. Each runs in an isolated job, so a file
 * system that hangs delays the start by only a moment, and the check then goes by the names alone.
 */
#pragma once

#include "cli/options.h"

#include <time.h>

/* The name of the report that begins at that time. There must be an -o. Free it. */
char *path_of_report(const struct options *options, time_t time);

/* Fails if a file that the run writes is also one that it reads, or writes for another purpose. */
bool paths_check_conflicts(const struct options *options, struct error *error);

/* Fails if a report could not be written there. It changes nothing. */
bool path_check_writable(const char *path, struct error *error);
