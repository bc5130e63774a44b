#include "sampling/events/rate.h"

#include "base/clock.h"
#include "base/number.h"

#include <sys/ioctl.h>

enum {
	FASTEST_PUNCTUAL_CLOCK = 10000 /* ticks a second */
};

uint64_t rate_of(const struct perf_event_attr *attr)
{
	if (attr->freq)
		return attr->sample_freq;
	return event_is_clock(attr) && attr->sample_period ? SECOND / attr->sample_period : 0;
}

bool rate_limit(struct perf_event_attr *attr, uint64_t most)
{
	if (event_is_clock(attr))
		most = MIN(most, SECOND / SHORTEST_CLOCK_PERIOD);
	if (rate_of(attr) <= most)
		return false;
	attr->sample_period = attr->freq ? most : SECOND / most;
	return true;
}

uint64_t rate_safe_for_clocks(uint64_t most)
{
	return MAX(most / 2, 1);
}

uint64_t rate_punctual_for_clocks(uint64_t most)
{
	return MIN(rate_safe_for_clocks(most), FASTEST_PUNCTUAL_CLOCK);
}

bool rate_needs_timing(const struct perf_event_attr *attr, uint64_t most)
{
	if (event_is_clock(attr))
		return rate_of(attr) > rate_punctual_for_clocks(most);
	return event_measures_time(attr) && attr->freq;
}

/* Some tracepoints count an amount, such as nanoseconds, each time that they fire. */
bool rate_needs_period_field(const struct perf_event_attr *attr)
{
	return attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1);
}

bool rate_forbids_period_field(const struct perf_event_attr *attr)
{
	bool counted_in_software = attr->type == PERF_TYPE_TRACEPOINT ||
				   attr->type == PERF_TYPE_BREAKPOINT ||
				   (attr->type == PERF_TYPE_SOFTWARE && !event_is_clock(attr));

	return counted_in_software && !attr->freq && attr->sample_period > 1;
}

uint64_t rate_period(const struct perf_event_attr *attr)
{
	return attr->freq ? rate_clock_period(attr) : attr->sample_period;
}

uint64_t rate_clock_period(const struct perf_event_attr *attr)
{
	return attr->freq && attr->sample_freq && event_is_clock(attr) ? SECOND / attr->sample_freq
								       : 0;
}

void rate_reset_clock(int fd, const struct perf_event_attr *attr)
{
	ioctl(fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){ rate_clock_period(attr) + 1 });
}
