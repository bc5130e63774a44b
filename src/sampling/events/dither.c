#include "sampling/events/dither.h"

#include "base/clock.h"
#include "base/number.h"
#include "sampling/events/event_spec.h"

#include <sys/ioctl.h>

#define LEAST_INTERVAL (200 * MILLISECOND)
#define SPREAD 0.02

/* A change discards the part of a period that has passed, which a rare event cannot afford. */
enum {
	LEAST_SAMPLES = 50
};

static bool may_vary(const struct perf_event_attr *attr)
{
	return attr->freq && event_is_clock(attr);
}

/* It is long enough for a clock that runs half of the time. */
static uint64_t interval_of(const struct event_set *set)
{
	uint64_t interval = LEAST_INTERVAL;

	vec_foreach(attr, &set->attrs)
		if (may_vary(attr))
			interval = MAX(interval, 2 * SECOND * LEAST_SAMPLES / attr->sample_freq);
	return interval;
}

void dither_apply(struct dither *dither, const struct event_set *set, uint64_t time)
{
	if (time < dither->since + interval_of(set))
		return;
	/* Each lengthening is undone by the next interval, so the number of samples holds. */
	dither->deviation = dither->deviation > 0
				    ? -dither->deviation
				    : SPREAD * (double)(500 + hash_mix(0, time) % 500) / 1000;
	for (size_t i = 0; dither->samples.count && i < set->open.count; i++) {
		struct open_event event = set->open.items[i];
		uint64_t samples = u64map_get(&dither->samples, event.id);
		const struct perf_event_attr *attr =
			&set->attrs.items[u64map_get(&set->event_of_id, event.id) - 1];

		if (samples < LEAST_SAMPLES || !may_vary(attr))
			continue;
		/*
		 * Samples report the original period. The mean must equal it, with the discarded
		 * part.
		 */
		double factor = 1 + dither->deviation - 0.5 / (double)samples;
		uint64_t period = (uint64_t)(factor * SECOND / (double)attr->sample_freq);

		ioctl(event.fd, PERF_EVENT_IOC_PERIOD, &period);
	}
	u64map_deinit(&dither->samples);
	dither->since = time;
}

void dither_deinit(struct dither *dither)
{
	u64map_deinit(&dither->samples);
}
