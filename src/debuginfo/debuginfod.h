/* Downloads debug files and source files from the servers in DEBUGINFOD_URLS. */
#pragma once

#include "record/record.h"

#include <stdatomic.h>

struct download {
	const atomic_bool *cancelled;
	atomic_long received, expected; /* bytes, for another thread to watch */
};

bool debuginfod_is_configured(void);

/*
 * Fetches a source file of the build or, if `source` is NULL, its debug file. It blocks. Returns
 * the path in the cache, to be freed; or NULL, with errno set.
 */
char *debuginfod_fetch(const struct build_id *id, const char *source, struct download *download);
