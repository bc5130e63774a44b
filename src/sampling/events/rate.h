/* How often an event can be sampled, and whether its samples add up to CPU time. */
#pragma once

#include "sampling/events/event_spec.h"

/* In nanoseconds. The kernel fires a clock no more often, whatever period its samples state. */
enum {
	SHORTEST_CLOCK_PERIOD = 10000
};

/* Its samples a second, or 0 if that depends on how often the event happens. */
uint64_t rate_of(const struct perf_event_attr *attr);

/* Lowers its rate to `most` a second, or to what a clock can do. Returns whether it had to. */
bool rate_limit(struct perf_event_attr *attr, uint64_t most);

/*
 * Whether its CPU time must be measured by a slower clock, under that limit of the kernel's. Cycles
 * come at no fixed rate, and at a frequency their period shrinks until a partly busy CPU gives as
 * many samples as a busy one. A fast clock skips the ticks that come late or are throttled.
 */
bool rate_needs_timing(const struct perf_event_attr *attr, uint64_t most);

/* The fastest that a clock can tick under that limit without being throttled now and then. */
uint64_t rate_safe_for_clocks(uint64_t most);

/* The fastest at which it also skips next to no ticks. */
uint64_t rate_punctual_for_clocks(uint64_t most);

/* Whether its samples stand for different amounts, which only PERF_SAMPLE_PERIOD tells. */
bool rate_needs_period_field(const struct perf_event_attr *attr);

/* Whether that field would make the kernel ignore its period, and sample every time. */
bool rate_forbids_period_field(const struct perf_event_attr *attr);

/* What a sample without that field stands for, or 0 if there is no telling. */
uint64_t rate_period(const struct perf_event_attr *attr);

/* The period that the kernel gives a clock that is opened at a frequency; 0 for any other event. */
uint64_t rate_clock_period(const struct perf_event_attr *attr);

/*
 * Gives such a clock that period and one nanosecond. Its own samples still report the former, and
 * those of the events that are inherited from it report the latter, which tells them apart.
 */
void rate_reset_clock(int fd, const struct perf_event_attr *attr);
