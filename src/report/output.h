/*
 * Writes a finished document to a file or a descriptor. A file gets all of it or none, and one that
 * holds a recording is refused. Any of these calls can block for good, on a pipe that nobody reads
 * or a file system that hangs, so they belong in an isolated job.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

enum write_mode {
	WRITE_REPLACE, /* keeps the file's owner, access and links; atomically, where that allows */
	WRITE_DISPLACE, /* the same, but a file "a.html" that is there becomes "a.1.html" */
	WRITE_APPEND,   /* from the start of a line */
	WRITE_NEW,      /* fails if the file exists */
};

struct document {
	struct buffer text;
	_Atomic uint64_t progress_at; /* when a write last succeeded; other threads may read it */
	bool is_private;              /* a new file is for its owner alone */
	bool is_streamed;             /* its path has turned out to be a pipe or a device */
};

/* These return a problem, as in os/write_problem.h. */

/* Finds out whether the file could be written, and changes nothing. */
int output_check(const char *name);
int output_to_file(const char *name, enum write_mode mode, struct document *document);
int output_to_descriptor(int fd, struct document *document);

/* Whether a document that failed so has left no trace, and could succeed later. */
bool output_may_recover(const struct document *document, int problem);

/* Turns a problem into a message. A NULL name means standard output. Returns false. */
bool output_fail(const char *name, int problem, struct error *error);
