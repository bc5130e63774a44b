/*
 * Counts the records that found their ring full, and dates them. The reader tells when a ring was
 * full. How many were lost is asked of the events, or before Linux 6.0 comes with the next record.
 */
#include "sampling/live_state.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "sampling/live.h"

/* How long the stream is held back for that next record. */
#define COUNT_PATIENCE (100 * MILLISECOND)

static uint64_t take_unreported(struct live *live, enum channel_name name)
{
	uint64_t all = live->planner.access.lost_counts ? channel_lost(&live->channels[name])
							: live->losses[name].told;
	uint64_t count = subtract_or_zero(all, live->losses[name].reported);

	live->losses[name].reported += count;
	return count;
}

static void queue_loss(struct live *live, enum channel_name name, uint64_t count, struct span span,
		       bool was_full)
{
	/* Their rings stayed full, but targets lose nothing after their exit. */
	if (was_full && targets_are_gone(&live->targets))
		span.to = MIN(span.to, reader_latest_change(live->attachment.reader));
	order_add(&live->order, batch_of_loss(count, span, name < SAMPLES));
}

/* Some kernels count the ticks that a fast clock skips as lost, although its ring has room. */
static bool may_skip_ticks(const struct live *live)
{
	vec_foreach(event, &live->planner.events)
		if (event->timed && event_is_clock(&event->attr))
			return live->planner.access.lost_counts;
	return false;
}

/* Returns the time up to which the channel's losses are known. */
static uint64_t queue_losses_of(struct live *live, enum channel_name name)
{
	struct overflow overflow = channel_take_overflow(&live->channels[name], &live->attachment);
	struct span *full = &live->losses[name].uncounted;

	live->losses[name].told += overflow.told;
	if (!full->to)
		live->losses[name].found_at = overflow.span.to;
	span_cover(full, overflow.span);
	bool was_full = full->to;

	/* Asking costs an interrupt of each CPU, so the pumps of one backlog ask only once. */
	if (name == SAMPLES && may_skip_ticks(live) && !live->behind) {
		uint64_t now = clock_now();

		span_cover(full,
			   (struct span){ MAX(live->ticks_counted_at, live->start_time), now });
		live->ticks_counted_at = now;
	}
	if (!full->to)
		return FOREVER;
	uint64_t count = take_unreported(live, name);

	if (count) {
		queue_loss(live, name, count, *full, was_full);
	} else if (!live->planner.access.lost_counts) {
		if (clock_now() < live->losses[name].found_at + COUNT_PATIENCE)
			return full->from;
		notices_set(
			live->notices, "full",
			N_("A buffer was full, so records may have been lost. This kernel does not say how many until more come."));
		notices_end(live->notices, "full", full->to);
	}
	if ((name == WAITS || name == WAIT_REPORTS) && (count || !live->planner.access.lost_counts))
		order_add(&live->order, batch_of_lost_waits(*full));
	*full = (struct span){ 0 };
	return FOREVER;
}

uint64_t live_queue_losses(struct live *live)
{
	uint64_t known = FOREVER;

	for (enum channel_name name = 0; name < CHANNELS; name++) {
		uint64_t until = queue_losses_of(live, name);

		known = MIN(known, until);
	}
	return known;
}

void live_report_last_losses(struct live *live)
{
	for (enum channel_name name = 0; name < CHANNELS; name++) {
		struct record loss = { RECORD_LOST, .synthetic = true,
				       .lost = { take_unreported(live, name), name < SAMPLES } };

		if (loss.lost.count)
			sink_take(live->sink, &loss);
	}
}
