/*
 * The program after "--". It is forked first and held back, and execs only once sampling is ready,
 * so that its first instruction is covered.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

enum command_output {
	OUTPUT_AS_OURS,
	OUTPUT_TO_STDERR,
	OUTPUT_KEPT, /* in a scratch file, while the screen is up; its input is then empty */
};

struct command {
	pid_t pid; /* 0 if there is none, or once it has been reaped */
	const char *name;
	bool own_group, started;
	int gate;    /* a byte written to it lets the child exec */
	int failure; /* gives the errno if the exec fails */
	int kept_output;
	off_t output_read, output_end;
	int status; /* as a shell would give it */
};

/* Call it before any signal is blocked, since the command would inherit that. */
bool command_prepare(struct command *command, char **arguments, enum command_output output,
		     struct error *error);
bool command_start(struct command *command, struct error *error);

/* Reaps the command if it has ended, and returns whether this call did so. */
bool command_poll(struct command *command);

/* Sends it SIGTERM, if it still runs. */
void command_terminate(const struct command *command);

/* Appends the next part of the output that was kept. Returns false after the last. */
bool command_read_output(struct command *command, struct buffer *out);
void command_close(struct command *command);
