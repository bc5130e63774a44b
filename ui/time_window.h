/*
 * The stretch of time that the screen shows. It is either live, and follows the present, or pinned.
 * Its ends snap to the slices of the last result's timeline, unless they are chosen exactly.
 */
#pragma once

#include "api/engine.h"

struct time_window {
	uint64_t length, tick;
	uint64_t floor;       /* a live window starts no earlier */
	struct span pinned;   /* empty while live */
	struct span exact;    /* the latest that was chosen exactly */
	struct span baseline; /* empty for none */
};

static inline bool time_window_is_live(const struct time_window *window)
{
	return !span_length(window->pinned);
}

static inline bool time_window_is_exact(const struct time_window *window)
{
	return !time_window_is_live(window) && span_equal(window->pinned, window->exact);
}

struct span time_window_span(const struct time_window *window, const struct engine_status *status);

/* Of some ascending lengths, the nearest that is wider or narrower than `now`; 0 if none is. */
uint64_t next_length(const uint64_t *lengths, size_t count, uint64_t now, bool wider);

/* Each returns false if there is no further to go. Going later past the present goes live. */
bool time_window_move(struct time_window *window, const struct result *result, bool earlier);
bool time_window_resize(struct time_window *window, const struct result *result, bool wider);

/* Pins the slices that the span touches. */
void time_window_choose(struct time_window *window, const struct result *result, struct span span);

/* Pins just that span, and leaves the length of the live window as it is. */
static inline void time_window_choose_exactly(struct time_window *window, struct span span)
{
	window->pinned = window->exact = span;
}

/* Neighbouring slices that are higher than usual. */
struct spike {
	struct span span;
	double factor;   /* of its peak over the usual height */
	uint64_t excess; /* its weight above that */
};

typedef VEC(struct spike) spike_vec;

/* Appends those of the timeline from that time on, the highest first. */
void time_window_find_spikes(const struct time_window *window, const struct result *result,
			     uint64_t since, spike_vec *spikes);
