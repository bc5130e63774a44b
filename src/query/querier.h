/*
 * Answers queries about one profile. A query changes neither the profile nor a DSO, and reads no
 * file: it returns what it lacked, and the caller starts the jobs for that.
 *
 * namer.c names each location once, with spelling.c and script_names.c. filter_cache.c decides
 * which cells match and turns their stacks into paths of functions, in which folding.c hides or
 * labels a runtime's own frames. slice_totals.c adds up one slice, and keeps the sums
 * of closed slices for the next refresh; subsample.c estimates them where a window has very many
 * cells. aggregate.c adds up a window, tree.c counts that into the shape that was asked for, and
 * rows.c orders and copies it. timeline.c, traces.c, listing.c, advice.c and wait_advice.c make the
 * other parts of a result.
 *
 * wait_causes.c reads from a stack why a thread waits, and leaders.c finds a row's usual resource
 * and waker. exact_window.c, stretches.c, lanes.c and stalls.c work from single intervals.
 */
#pragma once

#include "query/listing.h"
#include "query/slice_totals.h"
#include "query/timeline.h"
#include "query/wait_causes.h"

struct querier {
	struct namer namer;
	struct wait_causes causes;
	struct totals_cache totals_cache;
	struct timeline_cache timeline;
	struct listing_cache listing;
};

void querier_init(struct querier *querier, const struct profile *profile, struct dso_set *dsos);
void querier_deinit(struct querier *querier);

/* What a query is answered from, beside the profile's tables and the DSOs. */
struct query_input {
	const struct profile_snapshot *snapshot;
	const struct event_info *event;   /* the query's */
	const struct event_info *sampled; /* the event that it names, even if it is of waits */
	struct turn_lock *lock;           /* which it gives up now and then; or NULL */
};

/* The result is never NULL. Both functions fill `needs`, which must be empty. */
struct result *querier_answer(struct querier *querier, const struct query *query,
			      struct query_input input, struct needs *needs);

/* Only the timeline of such an answer, for slices whose names are all there. */
void querier_fill_timeline(struct querier *querier, const struct query *query,
			   const struct profile_snapshot *snapshot, struct result *result);
void querier_details(struct querier *querier, struct location location, struct details *details,
		     struct needs *needs);
