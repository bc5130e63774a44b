/*
 * Finds slices of time, and the gaps between them, in the timeline of a result. A store has tens
 * of thousands, so every search is binary.
 */
#pragma once

#include "api/result.h"

/* A recorder that starts a new file or corrects its clock leaves shorter ones, of no interest. */
#define LEAST_GAP SECOND

/* The index of the first slice that ends after that time; or their count. */
size_t slice_index(const struct result *result, uint64_t time);

/* The slice at that time, or else the next one, or else the last. Empty if there is none. */
struct span slice_near(const struct result *result, uint64_t time);

/* From the start of the first to the end of the last. */
struct span slices_extent(const struct result *result);

/* The same for those that have any time in common with the span. Empty if none has. */
struct span slices_touched(const struct result *result, struct span span);

/* The same for those whose middle is in the span, as a query rounds; or else the touched ones. */
struct span slices_nearest(const struct result *result, struct span span);

/* The gap between two slices that has that time. Empty if there is none. */
struct span gap_at(const struct result *result, uint64_t time);

/* How much of the span no slice covers. */
uint64_t time_in_gaps(const struct result *result, struct span span);
