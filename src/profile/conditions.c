#include "profile/conditions.h"

#include "base/clock.h"
#include "base/number.h"

enum {
	MOST_PERIODS = 1024,
	MOST_SHORTAGES = 8192,
};

void conditions_deinit(struct conditions *conditions)
{
	vec_foreach(shortage, &conditions->shortages)
		free(shortage->cgroup);
	vec_free(&conditions->shortages);
	vec_free(&conditions->losses);
	vec_free(&conditions->watches);
}

enum wait_watch conditions_watch(const struct conditions *conditions)
{
	return conditions->watches.count && vec_last(&conditions->watches).span.to == FOREVER
		       ? vec_last(&conditions->watches).kind
		       : WATCH_NONE;
}

void conditions_set_watch(struct conditions *conditions, enum wait_watch kind, uint64_t time)
{
	if (conditions_watch(conditions))
		vec_last(&conditions->watches).span.to = time;
	if (conditions->watches.count == MOST_PERIODS)
		vec_remove(&conditions->watches, 0, 1);
	if (kind)
		vec_push(&conditions->watches, { { time, FOREVER }, kind });
}

/* When there are too many, the time between the oldest two counts as lost as well. */
void conditions_add_loss(struct conditions *conditions, struct span span)
{
	struct span *losses = conditions->losses.items;

	if (conditions->losses.count && span.from <= vec_last(&conditions->losses).to) {
		vec_last(&conditions->losses).to = MAX(vec_last(&conditions->losses).to, span.to);
		return;
	}
	if (conditions->losses.count == MOST_PERIODS) {
		losses[1].from = losses[0].from;
		vec_remove(&conditions->losses, 0, 1);
	}
	vec_push(&conditions->losses, span);
}

void conditions_add_shortage(struct conditions *conditions, struct shortage shortage)
{
	if (conditions->shortages.count == MOST_SHORTAGES) {
		for (size_t i = 0; i < MOST_SHORTAGES / 8; i++)
			free(conditions->shortages.items[i].cgroup);
		vec_remove(&conditions->shortages, 0, MOST_SHORTAGES / 8);
	}
	vec_push(&conditions->shortages, shortage);
}

uint64_t conditions_unwatched(const struct conditions *conditions, struct span span)
{
	uint64_t watched = 0;

	vec_foreach(period, &conditions->watches)
		watched += span_overlap(period->span, span);
	return subtract_or_zero(span_length(span), watched);
}

uint64_t conditions_lost(const struct conditions *conditions, struct span span)
{
	uint64_t lost = 0;

	vec_foreach(loss, &conditions->losses)
		lost += span_overlap(*loss, span);
	return lost;
}
