/* The feed of records from a recording. */
#pragma once

#include "engine/feed.h"

/* Opens it, and gives the run its events and whether it has stacks and waits. NULL on failure. */
struct feed *replay_feed_open(struct run_state *run, struct error *error);

/* Begins the run, once nothing else can fail. */
void replay_feed_start(struct feed *base);
