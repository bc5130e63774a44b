/*
 * The store is the history on disk: a directory of SQLite files (directory.h, database.h), each
 * with its own names. A snapshot is one such file (snapshot.h). docs/recorder.md has the format.
 *
 * On the way in, excerpt.h takes slices out of a profile and names their locations (sites.h,
 * names.h). This module thins them to the allowance (allowance.h), packs them into blocks
 * (packer.h, block.h, outline.h), and commits each at once. retention.h keeps the bounds.
 *
 * On the way out, catalog.h lays the blocks out in time, and reader.h loads those of a window into
 * a profile, whose locations are then in stored DSOs (stored_dso.h).
 *
 * All calls here may block. `now` is a steady time, as in retention.h.
 */
#pragma once

#include "base/error.h"
#include "store/excerpt.h"
#include "store/settings.h"

/* A recorder's slices. A kill loses the open one, and the time that its names take. */
#define STORE_TICK (5 * SECOND)

struct store_writer;

/* NULL on failure, as when another has the store. */
struct store_writer *store_writer_open(const struct store_settings *settings, uint64_t now,
				       struct error *error);

/*
 * Takes the excerpt's slices, which have just ended. Trouble is logged and what cannot be written
 * is tried again, so it fails only if the store is gone.
 */
bool store_writer_add(struct store_writer *writer, struct excerpt *excerpt, uint64_t now,
		      struct error *error);

/* Fails if some slices could not be written in the end. */
bool store_writer_close(struct store_writer *writer, struct error *error);
