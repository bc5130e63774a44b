/* Applies the config file and the command line to the options, checking each value by itself. */
#pragma once

#include "cli/options.h"

/*
 * The config file, which may be NULL, gives what the arguments leave open. Deinitialise the options
 * even after a failure.
 */
bool options_parse(struct options *options, const struct host *host, const char *config, int count,
		   char **arguments, struct error *error);
