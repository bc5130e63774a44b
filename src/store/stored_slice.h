/* A slice as a store has it: dated by the time of day, and with what held during it. */
#pragma once

#include "store/key_copy.h"

/* A reader refuses later times, so that no sum of two overflows. */
#define MAX_STORED_TIME (UINT64_C(1) << 62)

struct stored_slice {
	struct slice slice; /* its span counts from the epoch */
	enum wait_watch watch;
	uint64_t watched, waits_lost; /* for how long */
	/* One for each cgroup. Only the length of its span is meant. */
	VEC(struct shortage) shortages;
};

typedef VEC(struct stored_slice) stored_slice_vec;

void stored_slice_deinit(struct stored_slice *stored);
void stored_slices_free(stored_slice_vec *slices);

/* Copies the slice and the conditions of its time, and dates it as beginning at `wall`. */
struct stored_slice stored_slice_make(const struct slice *slice,
				      const struct conditions *conditions, uint64_t wall);

/* Adds its conditions, which must come after all that are there. */
void stored_slice_list_conditions(const struct stored_slice *stored, struct conditions *conditions);

size_t stored_slices_cell_count(const stored_slice_vec *slices);

/*
 * Reduces it to about that many cells, as cells_thin() does. The totals of idle time and of each
 * process that has a notable share stay exact too.
 */
void stored_slice_thin(struct stored_slice *stored, const struct context *contexts, size_t target);

/* Merges neighbours that begin within the same multiple of `length`, and thins them all. */
void stored_slices_coarsen(stored_slice_vec *slices, const struct context *contexts,
			   uint64_t length, size_t target);
