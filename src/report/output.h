/*
 * Writes a finished document to a file or a descriptor. Any of these calls can block for good, on a
 * pipe that nobody reads or a file system that hangs, so they belong in an isolated job.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

enum write_mode {
	WRITE_REPLACE, /* atomically, where that can be done */
	WRITE_APPEND,
	WRITE_NEW, /* fails if the file exists */
};

struct document {
	struct buffer text;
	_Atomic uint64_t progress_at; /* when a write last succeeded; other threads may read it */
};

/* These return 0 or an errno. */

/* Finds out whether the file could be written, and changes nothing. */
int output_check(const char *path);
int output_to_file(const char *path, enum write_mode mode, struct document *document);
int output_to_descriptor(int fd, struct document *document);

/* Turns such an errno into a message. A NULL path means standard output. Returns false. */
bool output_fail(const char *path, int problem, struct error *error);
