/*
 * Finds stalls among all the single intervals that the profile still has. A stall is a long wait
 * that is not for work, or a run in one function that is too long to be chance for its share of the
 * time.
 */
#pragma once

#include "query/filter_cache.h"

/* The longest of each kind come first, and then the rest by length. */
void stalls_fill(struct namer *namer, const struct query *query, struct result *result);
