/*
 * Makes one slice from the single intervals of any stretch of time, so that the rest of a query can
 * treat it like any other window. The running time can go among the waits there.
 */
#pragma once

#include "query/namer.h"

/* Makes none, and returns false, if the profile lacks some intervals of the query's window. */
bool exact_slice_make(struct slice *slice, struct namer *namer, const struct query *query);

/* The span with all of each slice that it touches. */
struct span widen_to_slices(const struct profile_snapshot *snapshot, struct span span);
