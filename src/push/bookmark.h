/*
 * The file "pushed" in the store, which tells a restarted recorder where to go on. It has wall
 * times, because a store's own time counts from whichever slice is the oldest when it is opened.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All before `time` is settled, and so are the first profiles of the interval that begins there. */
struct bookmark {
	uint64_t time;
	uint64_t length; /* of that interval; 0 if it has not been begun */
	uint64_t settled;
};

/* Fails if the file is absent or damaged. */
bool bookmark_read(const char *store, struct bookmark *bookmark);

/* Replaces the file atomically. Returns 0 or an errno. It may block for good. */
int bookmark_write(const char *store, const struct bookmark *bookmark);
