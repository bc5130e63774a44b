/*
 * The outline of a block is all that is needed before its cells are: which run it is of, when its
 * slices were, and how busy. The timeline of two weeks is drawn from outlines alone.
 */
#pragma once

#include "api/result.h"
#include "store/stored_slice.h"

/* One run of a recorder, or the source of a snapshot. */
struct stored_run {
	uint64_t id; /* random */
	char hostname[65];
	uint64_t cpus;
	bool stacks, waits;
	VEC(struct event_info) events;
};

struct outline_slice {
	struct span span; /* from the epoch */
	uint64_t cells;
};

struct busy_amount {
	uint64_t samples, weight;
};

/* All zeros is an empty one. */
struct outline {
	struct stored_run run;
	bool is_aged;       /* its slices have been merged */
	string_vec notices; /* that were in force, untranslated */
	VEC(struct outline_slice) slices;
	VEC(struct busy_amount) busy; /* all but idle time: for each slice, one for each event */
};

struct stored_run stored_run_copy(const struct stored_run *run);
void outline_deinit(struct outline *outline);

void outline_add_slice(struct outline *outline, const struct slice *slice,
		       const struct context *contexts);
void outline_add_notice(struct outline *outline, const char *text);

/* Appends it with the slices from that index on. */
void outline_encode(const struct outline *outline, size_t first, struct buffer *out);

/* Adds the next piece. If it fails, the outline is as it was. */
bool outline_decode(struct outline *outline, const struct buffer *piece);

/* It must have a slice. */
static inline struct span outline_span(const struct outline *outline)
{
	return (struct span){ outline->slices.items->span.from,
			      vec_last(&outline->slices).span.to };
}
