/* The parts of a run that --from, --to and the baseline's options choose. */
#pragma once

#include "cli/options.h"

bool options_have_range(const struct options *options);

/*
 * Turns times of day into times of the run, for which it reads a recording's header. Then it fills
 * in the ends that were left out, and checks the ranges.
 */
bool ranges_resolve(struct options *options, struct error *error);

/* For a store or a snapshot, ranges_resolve() does nothing, and this does the same once it is open.
 */
bool ranges_place_in_store(struct options *options, const struct engine_status *status,
			   struct error *error);
