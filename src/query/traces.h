/*
 * Lists every stack of the window that passes the filter, with its addresses, source lines and
 * task. The pprof format needs these, as rows have no addresses.
 */
#pragma once

#include "query/filter_cache.h"

/* The result's window must have been aggregated. */
void traces_fill(struct filter_cache *cache, struct result *result);
