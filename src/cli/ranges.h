/* The parts of a run that --from, --to and the baseline's options choose. */
#pragma once

#include "cli/options.h"

bool options_have_range(const struct options *options);

/*
 * Turns times of day into times of the run, for which it reads a recording's header. Then it fills
 * in the ends that were left out, and checks the ranges.
 */
bool ranges_resolve(struct options *options, struct error *error);
