/* Splits the arguments into options, and refuses those that are mistyped or are perf's. */
#pragma once

#include "cli/given.h"

/* Sets *command to what follows "--", or to NULL. */
bool command_line_read(int count, char **arguments, given_vec *options, char ***command,
		       struct error *error);
