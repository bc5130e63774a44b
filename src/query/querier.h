/* Answers queries about one profile. */
#pragma once

#include "query/digest.h"
#include "query/listing.h"
#include "query/timeline.h"

struct querier {
	struct namer namer;
	struct digester digester;
	struct timeline_cache timeline;
	struct listing_cache listing;
};

void querier_init(struct querier *querier, const struct profile *profile, struct dso_set *dsos);
void querier_deinit(struct querier *querier);

/* `event` describes the query's. Never NULL. */
struct result *querier_answer(struct querier *querier, const struct query *query,
			      const struct event_info *event);

/* Where a row's code and its names come from. Each is NULL if unknown. */
struct details {
	char *path, *build_id, *names_from, *source, *advice;
	bool incomplete;
};

void querier_details(struct querier *querier, struct location location, struct details *details);
void details_deinit(struct details *details);
