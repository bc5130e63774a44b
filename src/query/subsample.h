/*
 * Estimates a slice from a few of its cells, by systematic sampling at even steps of weight. Each
 * kind of match is sampled separately, so a narrow filter loses nothing and the totals stay exact.
 */
#pragma once

#include "query/filter_cache.h"

struct subsampler {
	struct filter_cache *cache;
	struct summary *summary; /* receives the amounts that do not pass the filter */
	void (*take)(void *context, const struct cell_key *cell, const struct amount *amount);
	void *context;
	VEC(uint32_t) members[MATCH_KINDS]; /* scratch: indexes of cells */
};

/* Takes about `count` cells of each match. The same slice always gives the same ones. */
void subsample(struct subsampler *subsampler, const struct slice *slice, size_t count);
void subsampler_deinit(struct subsampler *subsampler);
