/*
 * The command line wins over the config file. A line of the file is left out if the command line
 * has the same option, or one that the line would defeat or clash with.
 */
#pragma once

#include "cli/given.h"

struct givens {
	given_vec typed, configured;
	bool has_command;
};

/* The line is one of `givens->configured`. */
bool config_line_is_overridden(const struct given *line, const struct givens *givens);
