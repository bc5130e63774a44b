/*
 * Stands a few cells of a slice in for all of them, drawn at even steps of weight. The cells that
 * pass the filter are drawn apart from the others, so a narrow zoom loses nothing, and totals hold.
 */
#pragma once

#include "query/filter_cache.h"

struct subsampler {
	struct filter_cache *cache;
	struct summary *summary; /* gets what does not pass */
	void (*take)(void *context, const struct cell_key *cell, const struct amount *amount);
	void *context;
	VEC(uint32_t) members[MATCH_KINDS]; /* scratch: places in the slice */
};

/* Takes about `count` cells of each match. The same slice always gives the same ones. */
void subsample(struct subsampler *subsampler, const struct slice *slice, size_t count);
void subsampler_deinit(struct subsampler *subsampler);
