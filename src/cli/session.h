/*
 * One run: the engine, the sampled command, the output, and the signals that end them. All waiting
 * of the main thread outside the screen goes through here, so a stop signal is always noticed.
 */
#pragma once

#include "cli/command.h"
#include "cli/options.h"
#include "cli/watchdog.h"
#include "cli/writer.h"

/* timeout(1) signals a process and then its group, which is one request and not two. */
#define SAME_INTERRUPTION (50 * MILLISECOND)

struct session {
	struct options *options;
	struct engine *engine;
	struct command command;
	struct writer writer;
	struct watchdog watchdog;
	int stop_signals, child_signals; /* signalfds */

	unsigned interruptions; /* by stop signals */
	uint64_t stopped_at;    /* when the first came or the user quit the screen; or 0 */
	bool short_of_time;     /* one wait has run out, so output gets less patience */

	/* These decide how the command is ended (job_control.h). */
	bool command_ended_first;
	bool was_interrupted; /* SIGINT or Ctrl-C has stopped the run */
	bool is_ending_command;
	uint64_t hurried_at;    /* when SIGINT came though the run was ending already; or 0 */
	uint64_t terminated_at; /* when SIGTERM or SIGHUP came; or 0 */

	pthread_mutex_t
		engine_lock; /* keeps the watchdog off an engine that is starting or ending */
};

/* Call session_end_engine() and session_close() even after a failure. */
bool session_open(struct session *session, struct options *options, struct error *error);

/* Stops sampling. Fails if the run was being recorded, and not all of it could be. */
bool session_finish_recording(struct session *session, struct error *error);

void session_end_engine(struct session *session);

/* Prints the command's output, if that was kept while the screen was up. */
void session_print_kept_output(struct session *session);
void session_close(struct session *session);

/*
 * Reads the signals that are pending. A stop signal or the end of the command stops sampling.
 * Returns whether a stop signal came.
 */
bool session_take_signals(struct session *session);

/* Brackets the closing of the screen after the user has quit it, which must not hang. */
void session_begin_quitting(struct session *session, bool by_ctrl_c);
void session_end_quitting(struct session *session);

/*
 * Sleeps until the engine has news, a write has ended or a signal comes, and after a stop signal
 * only briefly. Returns whether a stop signal came.
 */
bool session_wait(struct session *session);

/* The same with a deadline, and for input on `fd` in place of the engine's news. It may be -1. */
bool session_wait_until(struct session *session, int fd, uint64_t deadline);

/* Call it before the last report, which a command's raw modes would garble. */
void session_restore_terminal(struct session *session);

/*
 * Waits until no more than `backlog` bytes are yet to be written. Once the run has been told to
 * stop, this gives up on output that takes nothing for a moment.
 */
void session_flush(struct session *session, size_t backlog);

/* Writes the text to stderr, in order with the other output, and empties the buffer. */
void session_print_error(struct session *session, struct buffer *text);

/* Queues a line for stderr and logs it, without waiting. */
PRINTF_LIKE(2) void session_say(struct session *session, const char *format, ...);
