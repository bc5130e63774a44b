#include "sampling/events/dither.h"

#include "base/clock.h"
#include "base/number.h"
#include "sampling/events/event_spec.h"

#include <sys/ioctl.h>

#define LEAST_INTERVAL (200 * MILLISECOND)

/*
 * A sample delays its thread, by tens of microseconds in a virtual machine. That pulls a loop with
 * relative deadlines into step, unless the period moves by more.
 */
#define WANTED_SHIFT (60 * MICROSECOND)
#define LEAST_SPREAD 0.02
#define MOST_SPREAD 0.06

/* A change discards the part of a period that has passed, which a rare event cannot afford. */
enum {
	LEAST_SAMPLES = 50
};

static bool may_vary(const struct perf_event_attr *attr)
{
	return attr->freq && event_is_clock(attr);
}

/* It is long enough for a clock that runs half of the time. The first change comes soonest. */
static uint64_t interval_of(const struct dither *dither, const struct event_set *set)
{
	uint64_t interval = dither->varied.count ? LEAST_INTERVAL : LEAST_INTERVAL / 2;

	vec_foreach(attr, &set->attrs)
		if (may_vary(attr))
			interval = MAX(interval, 2 * SECOND * LEAST_SAMPLES / attr->sample_freq);
	return interval;
}

/* Samples report the original period. The mean must equal it, with the discarded part. */
static uint64_t varied_period(double period, double deviation, uint64_t samples)
{
	double spread = MIN(MAX(WANTED_SHIFT / period, LEAST_SPREAD), MOST_SPREAD);

	return (uint64_t)(period * (1 + deviation * spread - 0.5 / (double)samples));
}

void dither_apply(struct dither *dither, const struct event_set *set, uint64_t time)
{
	if (time < dither->since + interval_of(dither, set))
		return;
	struct u64map varied = { 0 };

	/* Each lengthening is undone by the next interval, so the number of samples holds. */
	dither->deviation = dither->deviation > 0 ? -dither->deviation
						  : (double)(500 + hash_mix(0, time) % 500) / 1000;
	for (size_t i = 0; (dither->samples.count || dither->varied.count) && i < set->open.count;
	     i++) {
		struct open_event event = set->open.items[i];
		uint64_t samples = u64map_get(&dither->samples, event.id);
		const struct perf_event_attr *attr =
			&set->attrs.items[u64map_get(&set->event_of_id, event.id) - 1];

		if (!may_vary(attr))
			continue;
		uint64_t period = SECOND / attr->sample_freq;

		if (samples >= LEAST_SAMPLES) {
			period = varied_period((double)period, dither->deviation, samples);
			u64map_set(&varied, event.id, true);
		} else if (!u64map_get(&dither->varied, event.id)) {
			continue;
		}
		ioctl(event.fd, PERF_EVENT_IOC_PERIOD, &period);
	}
	dither_deinit(dither);
	dither->varied = varied;
	dither->since = time;
}

void dither_deinit(struct dither *dither)
{
	u64map_deinit(&dither->samples);
	u64map_deinit(&dither->varied);
}
