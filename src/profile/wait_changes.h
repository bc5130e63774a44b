/*
 * Puts waits into the slices that they overlap. Much about a wait is known only at its end, so
 * unlike a sample it may be added to closed slices, and what was counted of it may be changed
 * later.
 */
#pragma once

#include "profile/profile.h"

/* Changes to closed slices wait while a snapshot exists. The span must not lie in the future. */
void profile_change_wait(struct profile *profile, const struct wait_change *change);

/* How far back towards that time a change can go at a bearable cost. It is a minute at least. */
uint64_t profile_changeable_from(const struct profile *profile, uint64_t wanted);

/* Makes the changes that have waited. Call it once the snapshot has ended. */
void profile_catch_up_on_waits(struct profile *profile);
