/* Answers queries about one profile. */
#pragma once

#include "query/listing.h"
#include "query/slice_totals.h"
#include "query/timeline.h"

struct querier {
	struct namer namer;
	struct totals_cache totals_cache;
	struct timeline_cache timeline;
	struct listing_cache listing;
};

void querier_init(struct querier *querier, const struct profile *profile, struct dso_set *dsos);
void querier_deinit(struct querier *querier);

/* `event` describes the query's. Never NULL. */
struct result *querier_answer(struct querier *querier, const struct query *query,
			      const struct event_info *event);

void querier_details(struct querier *querier, struct location location, struct details *details);
