/*
 * The program after "--". It is forked first and held back, and execs only once sampling is ready,
 * so that its first instruction is covered. heattop adopts its orphans, so that even daemons stay
 * known as its descendants. If heattop has children from before its exec, or is a container's init,
 * it could not tell other orphans from these, so the keeper (keeper.h) then forks and adopts.
 *
 * Beside reports it shares our process group, so the terminal treats the two as one job. Under the
 * screen it runs in the background, and the kernel stops it when it touches the terminal.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "cli/tty.h"
#include "os/descendants.h"

enum command_output {
	OUTPUT_AS_OURS,
	OUTPUT_TO_STDERR,
	OUTPUT_KEPT, /* in a scratch file, while the screen is up; its input is then empty */
};

struct command {
	const char *name; /* NULL if there is none */
	pid_t pid;        /* 0 once it has ended */
	pid_t keeper;     /* or 0 */
	pid_t group;      /* its process group */
	bool in_background, keeper_adopts;
	struct tty tty;

	int news;    /* from the keeper */
	int gate;    /* a byte written to it lets the child exec */
	int failure; /* gives a struct error if the exec fails */
	int kept_output;
	off_t output_read, output_end;

	/* What command_poll() has learnt. */
	int status; /* as a shell would give it */
	bool was_killed;
	int stop_signal;     /* that has stopped it, or 0 */
	bool wants_terminal; /* one of its processes has touched it from the background */
	bool got_interrupt;  /* its group was sent SIGINT */
	bool got_suspend;    /* Ctrl-Z was pressed while it had the terminal */
};

/* Call it before any signal is blocked, since the command would inherit that. */
bool command_prepare(struct command *command, char **arguments, enum command_output output,
		     struct error *error);
bool command_start(struct command *command, struct error *error);

/* Reaps children, and takes in the keeper's news. Call it after SIGCHLD. */
void command_poll(struct command *command);

/* Whether it is stopped at this moment, for another reason than the terminal. */
bool command_is_stopped(const struct command *command);

/* Lists it and all of its descendants that live, each after its parent. */
void command_list_processes(const struct command *command, process_vec *processes);

/* Sends them a signal that is to end them, and continues those that are stopped. */
void command_signal(const struct command *command, const process_vec *processes, int signal);

/* These two are for a command in the background, and act on its group as a shell would. */
void command_suspend(const struct command *command);
void command_continue(struct command *command);

/* Appends the next part of the output that was kept. Returns false after the last. */
bool command_read_output(struct command *command, struct buffer *out);
void command_close(struct command *command);
