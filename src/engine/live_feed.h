/* The feed of records from the running kernel. It also keeps their recording going. */
#pragma once

#include "engine/feed.h"

/* Opens the events, and gives the run their descriptions. NULL on failure. */
struct feed *live_feed_open(struct run_state *run, struct error *error);

/* Begins the run, once nothing else can fail. */
bool live_feed_start(struct feed *feed, struct error *error);
