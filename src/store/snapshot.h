/* A snapshot is a single file of a store, which holds a stretch of any run's history. */
#pragma once

#include "base/error.h"
#include "store/excerpt.h"

/* Appends the bytes of its file. It takes the excerpt's slices, and touches no file. */
void snapshot_write(struct excerpt *excerpt, struct buffer *out);

/* These two may block. A snapshot may be compressed with gzip. */

/* Whether the path is a store's or a snapshot's, rather than a recording's. */
bool path_is_stored(const char *path);

/* Reads it into memory, so that SQLite looks at no file that lies beside it. Returns an errno. */
int snapshot_load(const char *path, struct buffer *bytes);
