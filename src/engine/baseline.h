/* The recording that --baseline names. It is read whole, before the run, as the profile's
 * reference. */
#pragma once

#include "engine/feed.h"

/* It must outlive the model. All zeros is one that has not been read. */
struct baseline {
	struct origin origin;
	event_spec_vec events;
};

bool baseline_read(struct baseline *baseline, struct run_state *run, struct error *error);

/* Gives its samples the places that their events have in this run. */
bool baseline_match(const struct baseline *baseline, struct run_state *run, struct error *error);

void baseline_deinit(struct baseline *baseline);
