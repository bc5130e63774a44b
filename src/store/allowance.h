/*
 * How many cells each slice may keep, so that a store grows at a bounded rate. A busy machine has
 * more different stacks than any disk should hold. What quiet times leave unused is saved, so that
 * the beginning of a spike is kept whole.
 */
#pragma once

#include "store/settings.h"

struct allowance {
	double rate;                /* bytes a second */
	double credit, most_credit; /* bytes */
	double most_at_once;
	double bytes_per_cell; /* of late */
};

void allowance_init(struct allowance *allowance, const struct store_settings *settings);

/* Lets that much time pass, and returns the cells for it. */
size_t allowance_grant(struct allowance *allowance, uint64_t length);

void allowance_spend(struct allowance *allowance, size_t bytes, size_t cells);

/* Says that what took so many bytes has been written again in so many. */
static inline void allowance_correct(struct allowance *allowance, size_t before, size_t after)
{
	allowance->credit += (double)before - (double)after;
}
