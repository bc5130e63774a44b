/*
 * Keeps a store within its bounds of age and size, and merges the slices that are over a day old.
 * It may block.
 *
 * Ages go by a steady time that the caller gives: the time of day at its start, plus the time that
 * has really passed. So a step of the clock deletes nothing.
 */
#pragma once

#include "store/database.h"
#include "store/directory.h"

struct kept_block {
	uint32_t number;
	uint64_t began; /* in steady time */
	bool is_aged;
};

struct kept_file {
	char *path;
	struct database *database; /* only the last can have one, while it is being written */
	uint64_t bytes;
	uint64_t began;  /* of one that has no blocks, as it cannot be read */
	bool is_overdue; /* its oldest block could not be removed */
	VEC(struct kept_block) blocks;
};

struct retention {
	uint64_t keep, keep_size;
	VEC(struct kept_file) files; /* the oldest first */
};

/* Learns what the store has. It fails if a newer heattop has written to it. */
bool retention_init(struct retention *retention, const char *directory,
		    const struct store_settings *settings, uint64_t now, struct error *error);
void retention_deinit(struct retention *retention);

/* The file that is being written, or NULL. It is valid until the next call. */
struct kept_file *retention_open_file(struct retention *retention);

/* Closes that file, if there is one, and removes it if it has no blocks. */
void retention_close_file(struct retention *retention);

/* Removes the oldest closed files until the store can grow by that much, and says whether it can.
 */
bool retention_make_room(struct retention *retention, uint64_t growth);

/* Removes what is too old at that time, and ages one block if any is due. */
void retention_tend(struct retention *retention, uint64_t now);
