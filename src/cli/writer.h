/*
 * Writes documents in the background, in the order that they were given. The writes happen in a
 * child process, so a pipe that nobody reads or a disk that hangs cannot keep heattop from exiting.
 * These functions never wait; session.h has the ones that do.
 *
 * A document whose file is out of reach for now can be held, and is tried again before the next
 * one. Later documents for that file are held behind it, and those for other files go ahead.
 */
#pragma once

#include "os/workers.h"
#include "report/output.h"

struct destination {
	const char *path; /* or NULL, for `fd` */
	enum write_mode mode;
	int fd;
	bool may_be_held, is_private;
};

typedef VEC(struct write_job *) write_job_vec;

struct writer {
	struct workers *pool;  /* collect it when its descriptor is readable */
	write_job_vec pending; /* the oldest first */
	size_t pending_bytes;
	uint64_t progress_at; /* when the oldest pending document became the oldest */

	write_job_vec held;
	size_t held_bytes;
	bool retry_is_due, holds_no_more;

	/* The first failure since these were last cleared. Failures on stderr are ignored. */
	int problem;
	char *failed_path; /* NULL for stdout */
};

/* Fails for lack of descriptors. Close it even then. */
bool writer_open(struct writer *writer);
void writer_close(struct writer *writer);

/* Queues the text, and leaves the buffer empty. */
void writer_submit(struct writer *writer, struct destination destination, struct buffer *text);

/* Returns whether any document is held, and if so says why the oldest one is. */
bool writer_is_holding(const struct writer *writer, struct error *reason);

/* Tries the held documents once more. From now on, every failure is final. */
void writer_stop_holding(struct writer *writer);

/* Returns the last time that a pending write got anywhere. There must be one. */
uint64_t writer_progress_at(const struct writer *writer);

/* Fails the held writes, and the pending ones with ETIMEDOUT. Later ones do not wait for them. */
void writer_give_up(struct writer *writer);
