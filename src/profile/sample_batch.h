/*
 * The way into a profile for many samples. Its tables are seldom in the CPU's caches, so the batch
 * asks for the memory of many lookups at once rather than waiting for each in turn.
 */
#pragma once

#include "profile/profile.h"

enum {
	SAMPLE_BATCH_SIZE = 64
};

/* All zeros but for the profile is an empty one. */
struct sample_batch {
	struct profile *profile;
	struct waiting_sample {
		struct cell_key key; /* but for its leaf */
		struct location leaf;
		uint64_t weight;
	} samples[SAMPLE_BATCH_SIZE];
	size_t count;
	struct known_call *calls; /* a cache of the profile's stacks */
	uint32_t generation;      /* of the profile, when that was emptied */
};

/* The id of the stack that has these frames, the outermost first. */
uint32_t sample_batch_stack(struct sample_batch *batch, const struct location *frames,
			    size_t count);

/* It must be called before the profile is read, cut or collected. */
void sample_batch_flush(struct sample_batch *batch);

static inline void sample_batch_add(struct sample_batch *batch, struct cell_key key,
				    struct location leaf, uint64_t weight)
{
	batch->samples[batch->count++] = (struct waiting_sample){ key, leaf, weight };
	if (batch->count == SAMPLE_BATCH_SIZE)
		sample_batch_flush(batch);
}

void sample_batch_deinit(struct sample_batch *batch);
