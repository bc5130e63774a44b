/*
 * --comms, --dsos and --symbols take whole names, so "--dsos libc" gives an empty profile. These
 * notices say which name matches nothing, and which sampled name is most like it.
 */
#pragma once

#include "query/filter_cache.h"

/* Call it after the window has been aggregated through the cache. */
void hint_at_filters(const struct filter_cache *cache, struct result *result);
