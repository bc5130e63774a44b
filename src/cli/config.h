/* Reads the config file, which has a long option on each line, as "name = value" or "name". */
#pragma once

#include "base/arena.h"
#include "cli/given.h"

/* Returns the path of the user's config file, or NULL. Free it. */
char *config_path(void);

/* A file that does not exist has no options. The values are kept in `strings`. */
bool config_read(const char *path, given_vec *options, struct arena *strings, struct error *error);

/* Puts the file and the line before the error's message. Returns false. */
bool config_blame(const char *path, int line, struct error *error);
