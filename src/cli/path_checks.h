/*
 * Checks on the paths of the command line, before a run. Each runs in an isolated job, so a file
 * system that hangs delays the start by only a moment, and the check then finds no fault.
 */
#pragma once

#include "cli/options.h"

/* Whether two paths, of which either may be NULL, name the same regular file. */
bool paths_are_one_file(const char *a, const char *b);

/* Fails if a file that the run writes is also one that it reads, or writes for another purpose. */
bool paths_check_conflicts(const struct options *options, struct error *error);

/* Fails if the file could not be written. It changes nothing. */
bool path_check_writable(const char *path, struct error *error);
