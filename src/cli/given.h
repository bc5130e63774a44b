/* Options as they were given, on the command line or in the config file. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"
#include "cli/option_table.h"

struct given {
	const struct option_entry *entry;
	const char *value;
	int line; /* in the config file, or 0 */
};

typedef VEC(struct given) given_vec;

/* command_line.c; *command is what follows "--", or NULL. */
bool command_line_read(int count, char **arguments, given_vec *options, char ***command,
		       struct error *error);

/* Says that there is no such long option, and which may be meant. Returns false. */
bool refuse_option_name(const char *name, struct error *error);

/* config.c; a file that is not there has no options. The values are kept in `strings`. */
bool config_read(const char *path, given_vec *options, struct arena *strings, struct error *error);

/* Puts the file and the line before the message. Returns false. */
bool config_blame(const char *path, int line, struct error *error);

/* The user's, or NULL. Free it. */
char *config_path(void);
