/* The program after "--". It is forked first, and execs only once sampling is ready for it. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum command_output {
	OUTPUT_AS_OURS,
	OUTPUT_TO_STDERR,
	OUTPUT_KEPT, /* until command_finish(); its input is then empty */
};

struct command {
	pid_t pid; /* 0 if there is none, or once it has been reaped */
	const char *name;
	bool own_group, started;
	int gate, failure, kept_output;
	int status; /* as a shell would give it */
};

/* Call it before any thread exists or any signal is blocked. */
bool command_prepare(struct command *command, char **arguments, enum command_output output,
		     struct error *error);
bool command_start(struct command *command, struct error *error);

/* Whether it has just been found to have ended. */
bool command_poll(struct command *command);

/* Ends it if it still runs, which leaves the status 0, and prints the output that was kept. */
void command_finish(struct command *command);
