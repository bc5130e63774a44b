/*
 * The stretch of time that the screen shows. It is either live, and follows the present, or pinned.
 * Its ends snap to the slices of the last result's timeline.
 */
#pragma once

#include "api/engine.h"

struct time_window {
	uint64_t length, tick;
	uint64_t floor;       /* a live window starts no earlier */
	struct span pinned;   /* empty while live */
	struct span baseline; /* empty for none */
};

static inline bool time_window_is_live(const struct time_window *window)
{
	return !span_length(window->pinned);
}

struct span time_window_span(const struct time_window *window, const struct engine_status *status);

/* Each returns false if there is no further to go. Going later past the present goes live. */
bool time_window_move(struct time_window *window, const struct result *result, bool earlier);
bool time_window_resize(struct time_window *window, const struct result *result, bool wider);

/* Pins the slices that the span touches. */
void time_window_choose(struct time_window *window, const struct result *result, struct span span);

/* Pins the busiest stretch. Returns false if nothing stands out. */
bool time_window_find_spike(struct time_window *window, const struct result *result);
