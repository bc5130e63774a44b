/* Puts a finished document where it belongs. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum write_mode {
	WRITE_REPLACE, /* atomically, where that can be done */
	WRITE_APPEND,
	WRITE_NEW, /* fails if the file exists */
};

/* Finds out before a long run whether the file could be written, and changes nothing. */
bool output_check(const char *path, struct error *error);
bool output_to_file(const char *path, enum write_mode mode, const struct buffer *document,
		    struct error *error);

/* Returns an errno. Gives up with EINTR if `interrupt` is readable while nobody takes the bytes. */
int output_to_descriptor(int fd, const struct buffer *document, int interrupt);
