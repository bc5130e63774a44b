/*
 * The recording or snapshot that --baseline names. It is read whole, before the run, as the
 * profile's reference.
 */
#pragma once

#include "engine/feed.h"

struct baseline_event {
	char name[sizeof((struct event_info *)0)->name];
	bool is_timed, is_clock;
	bool has_own_colon; /* so what follows one in its name is no modifier */
};

typedef VEC(struct baseline_event) baseline_event_vec;

/* It must outlive the model. All zeros is one that has not been read. */
struct baseline {
	struct origin origin;
	baseline_event_vec events;
};

bool baseline_read(struct baseline *baseline, struct run_state *run, struct error *error);

/* Gives its samples the places that their events have in this run. */
bool baseline_match(const struct baseline *baseline, struct run_state *run, struct error *error);

void baseline_deinit(struct baseline *baseline);
