/*
 * Keeps a profile within its memory budget, in two ways. Thinning merges light cells at random, and
 * a sweep then frees the interned entries that no cell refers to.
 */
#pragma once

#include "base/u64map.h"
#include "profile/profile.h"

size_t profile_bytes(const struct profile *profile);

/*
 * Frees the locations, stacks, contexts and strings that neither a slice nor `in_use` refers to.
 * Adds to `dsos` those still needed.
 */
void profile_sweep(struct profile *profile, const cell_vec *in_use, struct u64map *dsos);

/* Drops the intervals that are too old, and makes the rest fit their part of the budget. */
void profile_trim_intervals(struct profile *profile);

/*
 * Thins the slices unless the profile is well below its budget, and says whether it did. A sweep
 * must follow, and it may then take another round.
 */
bool profile_thin(struct profile *profile);
