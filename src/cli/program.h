/*
 * The file that a command names. An errno says little about why it does not run: a script whose
 * interpreter is missing "does not exist". So the start of the file is read, to name the cause.
 * That may block, and belongs in the process that will exec it.
 */
#pragma once

#include "base/error.h"

struct program {
	const char *name;
	char *path;     /* where execvp(3) finds it, or NULL */
	char head[256]; /* its first bytes, and then zeros */
	bool is_binary;
};

void program_find(struct program *program, const char *name);

/* Returns only on failure. A fault that need not be fatal gets a warning on stderr. */
void program_exec(const struct program *program, char **arguments, struct error *error);

void program_deinit(struct program *program);
