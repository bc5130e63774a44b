/*
 * The way into a profile for many samples. Its tables are seldom in the CPU's caches, so the hopper
 * asks for the memory of many lookups at once rather than waiting for each in turn.
 */
#pragma once

#include "profile/profile.h"

enum {
	HOPPER_SIZE = 64
};

/* All zeros but for the profile is an empty one. */
struct hopper {
	struct profile *profile;
	struct waiting_sample {
		struct cell_key key; /* but for its leaf */
		struct location leaf;
		uint64_t weight;
	} samples[HOPPER_SIZE];
	size_t count;
	struct known_call *calls; /* a cache of the profile's stacks */
	uint32_t generation;      /* of the profile, when that was emptied */
};

/* The id of the stack that has these frames, the outermost first. */
uint32_t hopper_stack(struct hopper *hopper, const struct location *frames, size_t count);

/* It must be called before the profile is read, cut or collected. */
void hopper_flush(struct hopper *hopper);

static inline void hopper_add(struct hopper *hopper, struct cell_key key, struct location leaf,
			      uint64_t weight)
{
	hopper->samples[hopper->count++] = (struct waiting_sample){ key, leaf, weight };
	if (hopper->count == HOPPER_SIZE)
		hopper_flush(hopper);
}

void hopper_deinit(struct hopper *hopper);
