/*
 * Adds samples to a profile many at a time. The profile's tables are seldom in the CPU's caches, so
 * a batch prefetches the memory for all its lookups rather than waiting for each in turn.
 */
#pragma once

#include "api/stack_end.h"
#include "profile/profile.h"

enum {
	SAMPLE_BATCH_SIZE = 64
};

struct waiting_sample {
	struct cell_key key; /* its `leaf` is filled in by the flush */
	struct location leaf;
	uint64_t weight;
	uint64_t time, length; /* for its interval; with no length it gets none */
};

/* Initialise it with the profile and zeros. */
struct sample_batch {
	struct profile *profile;
	struct waiting_sample samples[SAMPLE_BATCH_SIZE];
	size_t count;
	struct known_call *calls; /* caches the stack id of each (parent stack, frame) */
	uint32_t generation;      /* the profile's, when that cache was last emptied */
};

/* The id of the stack that has these frames, the outermost first. */
uint32_t sample_batch_stack(struct sample_batch *batch, const struct location *frames,
			    size_t count);

/* Adds the waiting samples. Call it before the profile is read, cut or swept. */
void sample_batch_flush(struct sample_batch *batch);

/*
 * Returns the place of one more sample, to be filled in at once. Copying a struct that was just
 * written field by field would stall the CPU.
 */
static inline struct waiting_sample *sample_batch_add(struct sample_batch *batch)
{
	if (batch->count == SAMPLE_BATCH_SIZE)
		sample_batch_flush(batch);
	return &batch->samples[batch->count++];
}

void sample_batch_deinit(struct sample_batch *batch);
