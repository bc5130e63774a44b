/* Every stack of the window that passes the filter, with its addresses, lines and task. */
#pragma once

#include "query/filter_cache.h"

/* The result's window must have been aggregated. */
void traces_fill(struct filter_cache *cache, struct result *result);
