/*
 * Finds the spikes in days of a store's timeline, in time that is nearly linear in its slices.
 *
 * Load follows the time of day, so a spike at night may be lower than any hour of the day. A slice
 * is therefore held against the usual height around it, and against the noise that slices of its
 * length have. Gaps are left out, and each slice counts by its length.
 */
#pragma once

#include "ui/time_window.h"

/* Appends those within the span. The first is the one that adds most in five minutes. */
void find_stored_spikes(const struct result *result, struct span span, spike_vec *spikes);
