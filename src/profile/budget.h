/* Keeps a profile within its memory. */
#pragma once

#include "base/u64map.h"
#include "profile/profile.h"

size_t profile_bytes(const struct profile *profile);

/*
 * Frees the locations, stacks, contexts and strings that neither a slice nor `in_use` refers to,
 * after thinning the slices if the profile is over budget. Leaves in `dsos` those still needed.
 */
void profile_collect(struct profile *profile, const cell_vec *in_use, struct u64map *dsos);
