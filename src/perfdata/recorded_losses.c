#include "perfdata/recorded_losses.h"

#include "base/number.h"

/* In a total's `misc`: it is of the samples that a filter dropped on purpose. */
enum {
	MISC_FILTERED = 1 << 15
};

/* The kernel writes this type too, for samples that the hardware dropped, but with a time. */
static bool is_total(const struct record *record, const struct perf_event_header *bytes,
		     const struct record_layout *layout)
{
	return bytes->type == PERF_RECORD_LOST_SAMPLES && !record->time &&
	       (layout->read_format & FORMAT_LOST ||
		(layout->sample_type & PERF_SAMPLE_TIME && !layout->no_trailer));
}

bool recorded_losses_take(struct recorded_losses *losses, const struct record *record,
			  const struct perf_event_header *bytes, const struct record_layout *layout,
			  struct order *order)
{
	if (record->type == RECORD_SAMPLE)
		losses->last_sample_at = MAX(losses->last_sample_at, record->time);
	if (record->type != RECORD_LOST)
		return false;
	if (bytes->type == PERF_RECORD_LOST_SAMPLES && bytes->misc & MISC_FILTERED)
		return true;
	if (is_total(record, bytes, layout)) {
		losses->in_totals += record->lost.count;
		return true;
	}
	if (bytes->type != PERF_RECORD_LOST)
		return false;
	losses->reported += record->lost.count;
	if (!record->lost.count || !losses->last_emptied_at ||
	    losses->last_emptied_at >= record->time)
		return false;
	/* The ring was full from the last sample that the round before found in it. */
	order_add(order,
		  batch_of_loss(record->lost.count,
				(struct span){ losses->last_emptied_at, record->time }, false));
	return true;
}

uint64_t recorded_losses_rest(const struct recorded_losses *losses)
{
	return subtract_or_zero(losses->in_totals, losses->reported);
}
