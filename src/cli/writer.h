/*
 * Writes documents in the background, in the order that they were given. The writes happen in a
 * child process, so a pipe that nobody reads or a disk that hangs cannot keep heattop from exiting.
 * These functions never wait; session.h has the ones that do.
 */
#pragma once

#include "os/workers.h"
#include "report/output.h"

struct destination {
	const char *path; /* or NULL, for `fd` */
	enum write_mode mode;
	int fd;
};

struct writer {
	struct workers *pool;            /* collect it when its descriptor is readable */
	VEC(struct write_job *) pending; /* the oldest first */
	size_t pending_bytes;
	uint64_t progress_at; /* when the oldest pending document became the oldest */

	/* The first failure since these were last cleared. Failures on stderr are ignored. */
	int problem;
	char *failed_path; /* NULL for stdout */
};

/* Fails for lack of descriptors. Close it even then. */
bool writer_open(struct writer *writer);
void writer_close(struct writer *writer);

/* Queues the text, and leaves the buffer empty. */
void writer_submit(struct writer *writer, struct destination destination, struct buffer *text);

/* Returns the last time that a pending write got anywhere. There must be one. */
uint64_t writer_progress_at(const struct writer *writer);

/* Fails all pending writes with ETIMEDOUT. Later ones do not queue behind them. */
void writer_give_up(struct writer *writer);
