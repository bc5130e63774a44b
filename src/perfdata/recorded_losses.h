/*
 * Counts and dates the losses of a recording of perf's. The kernel reports a loss with the next
 * record that fits, and perf 6.1 and later adds each event's total at the end, which includes
 * those.
 */
#pragma once

#include "record/order.h"

/* All zeros is a new one. */
struct recorded_losses {
	uint64_t reported, in_totals;
	uint64_t last_sample_at;
	uint64_t last_emptied_at; /* that time, as of the last round */
};

/*
 * Must be shown each record that is read, with its bytes and its event's layout. Returns whether it
 * has dealt with the record, which may add others to `order`.
 */
bool recorded_losses_take(struct recorded_losses *losses, const struct record *record,
			  const struct perf_event_header *bytes, const struct record_layout *layout,
			  struct order *order);

static inline void recorded_losses_end_round(struct recorded_losses *losses)
{
	losses->last_emptied_at = losses->last_sample_at;
}

/* At the end: what only the totals tell. */
uint64_t recorded_losses_rest(const struct recorded_losses *losses);
