/* Debug files from the servers in DEBUGINFOD_URLS. */
#pragma once

#include "event/record.h"

#include <stdatomic.h>

struct download {
	const atomic_bool *cancelled;
	atomic_long received, expected; /* bytes, for another thread to watch */
};

bool debuginfod_is_configured(void);

/* Blocks, and returns the file's path in the cache. Free it. Or NULL, with errno set. */
char *debuginfod_fetch(const struct build_id *id, struct download *download);
