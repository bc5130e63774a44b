#include "sampling/events/dither.h"

#include "base/clock.h"
#include "base/number.h"
#include "sampling/events/rate.h"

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

static const struct perf_event_attr *attr_of(const struct event_set *set, uint64_t id)
{
	uint64_t place = u64map_get(&set->event_of_id, id);

	return place ? &set->attrs.items[place - 1] : NULL;
}

void dither_take(struct dither *dither, const struct event_set *set, struct record *record)
{
	struct sample *sample = &record->sample;
	const struct perf_event_attr *attr = attr_of(set, record->id);

	/* An inherited event has the same id, but keeps a period of its own and reports that. */
	if (!attr || sample->period != rate_clock_period(attr))
		return;
	/* Repeats are emptied from the ring together, so few of them are older than a change. */
	uint64_t time = sample->repeat_count ? sample->repeats[sample->repeat_count - 1].time
					     : record->time;
	uint64_t weight = u64map_get(
		time < dither->since ? &dither->earlier_weights : &dither->weights, record->id);

	u64map_add(&dither->samples, record->id, 1 + sample->repeat_count);
	if (weight)
		sample->period = weight;
}

/* It is long enough for a clock that runs half of the time. The first change comes soonest. */
static uint64_t interval_of(const struct dither *dither, const struct event_set *set)
{
	uint64_t interval = dither->weights.count ? LEAST_INTERVAL : LEAST_INTERVAL / 2;

	vec_foreach(attr, &set->attrs)
		if (rate_clock_period(attr))
			interval = MAX(interval, rate_clock_period(attr) * 2 * LEAST_SAMPLES);
	return interval;
}

/* Returns what each sample stands for from now on. */
static uint64_t vary_period(int fd, double original, double deviation, uint64_t samples)
{
	double spread = MIN(MAX(WANTED_SHIFT / original, LEAST_SPREAD), MOST_SPREAD);
	double weight = original * (1 + deviation * spread);

	/* It is shorter than the weight, to make up for the part that the change discards. */
	ioctl(fd, PERF_EVENT_IOC_PERIOD,
	      &(uint64_t){ (uint64_t)(weight * (1 - 0.5 / (double)samples)) });
	/* A slow clock's small changes cancel out, and a store packs equal weights far better. */
	return (uint64_t)(spread > LEAST_SPREAD ? weight : original);
}

void dither_apply(struct dither *dither, const struct event_set *set, uint64_t now)
{
	if (now < dither->since + interval_of(dither, set))
		return;
	u64map_deinit(&dither->earlier_weights);
	dither->earlier_weights = dither->weights;
	dither->weights = (struct u64map){ 0 };
	/* Each lengthening is undone by the next interval, so the number of samples holds. */
	dither->deviation = dither->deviation > 0 ? -dither->deviation
						  : (double)(500 + hash_mix(0, now) % 500) / 1000;
	bool has_work = dither->samples.count || dither->earlier_weights.count;

	for (size_t i = 0; has_work && i < set->open.count; i++) {
		struct open_event event = set->open.items[i];
		const struct perf_event_attr *attr = attr_of(set, event.id);
		uint64_t samples = u64map_get(&dither->samples, event.id);

		if (samples >= LEAST_SAMPLES && rate_clock_period(attr))
			u64map_set(&dither->weights, event.id,
				   vary_period(event.fd, (double)rate_clock_period(attr),
					       dither->deviation, samples));
		else if (u64map_get(&dither->earlier_weights, event.id))
			rate_reset_clock(event.fd, attr);
	}
	u64map_deinit(&dither->samples);
	dither->since = now;
}

void dither_deinit(struct dither *dither)
{
	u64map_deinit(&dither->samples);
	u64map_deinit(&dither->weights);
	u64map_deinit(&dither->earlier_weights);
}
