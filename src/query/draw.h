/*
 * Stands a few cells of a slice in for all of them, drawn at even steps of weight. The cells that
 * pass the filter are drawn apart from the others, so a narrow zoom loses nothing, and totals hold.
 */
#pragma once

#include "query/sieve.h"

struct draw {
	struct sieve *sieve;
	struct summary *summary; /* gets what does not pass, and what was taken of each event */
	void (*take)(void *context, const struct cell_key *cell, const struct amount *amount);
	void *context;
	VEC(uint32_t) members[PASSAGES]; /* scratch: places in the slice */
};

/* Takes about `count` cells of each passage. The same slice always gives the same ones. */
void draw_from(struct draw *draw, const struct slice *slice, size_t count);
void draw_deinit(struct draw *draw);
