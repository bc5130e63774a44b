/*
 * The stretch of time that the screen shows. It is either live, and follows the present, or pinned.
 * Its ends snap to the slices of the last result's timeline, unless they are chosen exactly.
 * In a store they never are, and a window that is moved never comes to rest in a gap.
 */
#pragma once

#include "api/engine.h"

struct time_window {
	uint64_t length, tick;
	uint64_t floor;          /* a live window starts no earlier */
	struct span pinned;      /* empty while live */
	struct span exact;       /* the latest that was chosen exactly */
	struct span baseline;    /* empty for none */
	bool against_day_before; /* in place of a baseline */
	bool is_stored;
};

static inline bool time_window_is_live(const struct time_window *window)
{
	return !span_length(window->pinned);
}

static inline bool time_window_is_exact(const struct time_window *window)
{
	return !time_window_is_live(window) && !window->is_stored &&
	       span_equal(window->pinned, window->exact);
}

struct span time_window_span(const struct time_window *window, const struct engine_status *status);

/* Of some ascending lengths, the nearest that is wider or narrower than `now`; 0 if none is. */
uint64_t next_length(const uint64_t *lengths, size_t count, uint64_t now, bool wider);

/* The longest of the lengths that a window is resized to, up to that limit. */
uint64_t time_window_usual_length(uint64_t limit);

/*
 * Each returns false if there is no further to go. Going later past the present goes live. A move
 * without a distance is by half of the window.
 */
bool time_window_move(struct time_window *window, const struct result *result, bool earlier);
bool time_window_move_by(struct time_window *window, const struct result *result, uint64_t distance,
			 bool earlier);
bool time_window_resize(struct time_window *window, const struct result *result, bool wider);

/* Gives a pinned window its length anew, around that time. A live one stays as it is. */
void time_window_centre(struct time_window *window, const struct result *result, uint64_t time);

/* Takes a store's --from, --to and baseline. A range without an end gets the window's length. */
void time_window_open_at(struct time_window *window, struct span range, struct span baseline);

/* Pins the slices that the span touches, or in a store those that it has most of. */
void time_window_choose(struct time_window *window, const struct result *result, struct span span);

/* Pins just that span, and leaves the length of the live window as it is. */
static inline void time_window_choose_exactly(struct time_window *window, struct span span)
{
	window->pinned = window->exact = span;
}

#define LEAST_SPIKE_FACTOR 1.1

enum {
	MOST_SPIKES = 20
};

/* Neighbouring slices that are higher than usual. */
struct spike {
	struct span span;
	double height, usual; /* as timeline_height() gives them */
	uint64_t excess;      /* its weight above the usual height */
};

typedef VEC(struct spike) spike_vec;

/* Appends those of a run's timeline from that time on, the highest first. */
void time_window_find_spikes(const struct time_window *window, const struct result *result,
			     uint64_t since, spike_vec *spikes);
