/* Threads over time: cuts a window into columns, and finds what each thread did in each. */
#pragma once

#include "query/filter_cache.h"

/* For the window that the result has. `has_samples` says whether running time is sampled. */
void lanes_fill(struct namer *namer, const struct query *query, bool has_samples,
		struct result *result);
