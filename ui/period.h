/* Which stretch of time the screen shows. Moves go by the slices of the last result's timeline. */
#pragma once

#include "engine/engine.h"

struct period {
	uint64_t length, tick;
	uint64_t floor;       /* a live window starts no earlier */
	struct span pinned;   /* empty while live */
	struct span baseline; /* empty for none */
};

static inline bool period_is_live(const struct period *period)
{
	return !span_length(period->pinned);
}

struct span period_window(const struct period *period, const struct engine_status *status);

/* Each returns false if there is no further to go. Going later past the present goes live. */
bool period_move(struct period *period, const struct result *result, bool earlier);
bool period_resize(struct period *period, const struct result *result, bool wider);

/* Pins the slices that the span touches. */
void period_choose(struct period *period, const struct result *result, struct span span);

/* Pins the busiest stretch. Returns false if nothing stands out. */
bool period_find_spike(struct period *period, const struct result *result);
