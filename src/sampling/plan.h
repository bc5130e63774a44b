/* From settings to the attributes and ring sizes of each channel. */
#pragma once

#include "api/notices.h"
#include "sampling/channel.h"
#include "sampling/events/access.h"
#include "sampling/events/cores.h"

/* What the timer has in place of a place among the events. */
enum {
	TIMER_PLACE = MAX_EVENTS
};

struct planner {
	const struct sampling_settings *settings;
	struct access access;
	event_spec_vec events; /* as they open here, each with its rate */
	/* The clock that measures the CPU time of the `timed` event. All zeros if there is none. */
	struct perf_event_attr timer;
	int_vec online_cpus, sampled_cpus;
	struct cores cores;
	int cgroup;
};

/* Checks the settings against the machine. Deinitialise either way. */
bool planner_init(struct planner *planner, const struct host *host,
		  const struct sampling_settings *settings, struct notices *notices,
		  struct error *error);
void planner_deinit(struct planner *planner);

/* Takes in which CPUs are online now. Returns false if none of those that were asked for is. */
bool planner_follow_cpus(struct planner *planner, const struct host *host);

/* Takes in the kernel's present limit on rates. Returns whether any event had to be slowed. */
bool planner_follow_rate_limit(struct planner *planner, const struct host *host,
			       struct notices *notices);

/* The code that the kernel generates, which is reported on whichever CPU that happens. */
struct channel_plan plan_kernel_code(const struct planner *planner);

/* Forks, exits, names and maps. They have rings of their own, which samples cannot crowd. */
struct channel_plan plan_side_band(const struct planner *planner);
struct channel_plan plan_samples(const struct planner *planner, uint32_t stack_copy);

/*
 * The events that plan_samples() leaves out, because their samples must lack the period that its
 * own must have, and a ring has one layout. Most often there are none.
 */
struct channel_plan plan_fixed_samples(const struct planner *planner, uint32_t stack_copy);

/* Every context switch, and the stack of one in `period` if we may sample the kernel. */
struct channel_plan plan_waits(const struct planner *planner, uint32_t stack_copy, uint64_t period);

/* The events that a BPF program writes samples to, in place of those of all the others. */
struct channel_plan plan_relayed(const struct planner *planner, uint32_t stack_copy);

/* For the tracer: how many waits a second each CPU may report, and the events to write to. */
uint64_t plan_wait_rate(const struct planner *planner);
struct channel_plan plan_wait_stacks(const struct planner *planner, uint32_t stack_copy);
struct channel_plan plan_wait_reports(const struct planner *planner);
