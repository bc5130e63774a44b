/* Threads over time: cuts a window into columns, and finds what each thread did in each. */
#pragma once

#include "query/filter_cache.h"

/* For the window that the result has. The event is that of the samples. */
void lanes_fill(struct namer *namer, const struct query *query, const struct event_info *event,
		struct result *result);
