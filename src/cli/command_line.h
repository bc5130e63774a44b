/* Splits the arguments into options, and explains those that are mistyped or are perf's. */
#pragma once

#include "cli/given.h"

/* Sets *command to what follows "--", or to NULL. */
bool command_line_read(int count, char **arguments, given_vec *options, char ***command,
		       struct error *error);

/* Says that there is no such long option, and which may be meant. Returns false. */
bool refuse_option_name(const char *name, struct error *error);
