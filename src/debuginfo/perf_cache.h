/* The copies of files that perf keeps in ~/.debug, by their build ids. */
#pragma once

#include "base/build_id.h"

/* Where the cache has that part of a build, such as "/elf"; or NULL. Free it. */
char *perf_cache_path(const struct build_id *id, const char *part);
