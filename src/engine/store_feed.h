/* The feed for a store or a snapshot. It brings no records, but the slices that each query needs.
 */
#pragma once

#include "engine/feed.h"

/* It sets the run's events, and whether it has stacks and waits. NULL on failure. */
struct feed *store_feed_open(struct run_state *run, struct error *error);

/* Call it once any baseline has been read. */
void store_feed_start(struct feed *base);
