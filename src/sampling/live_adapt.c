/* Changes how sampling is done, as the targets' behaviour shows the need. */
#include "sampling/live_state.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "sampling/live.h"

#include <inttypes.h>

enum {
	SWITCH_STACKS_A_SECOND = 2000,
	HIGH_TURNOVER = 25, /* tasks a second */
};

#define DISCOVERY_INTERVAL SECOND
#define SWITCH_RATE_INTERVAL (200 * MILLISECOND)

static struct channel_plan present_plan(const struct live *live, enum channel_name name)
{
	switch (name) {
	case KERNEL_CODE:
		return plan_kernel_code(&live->planner);
	case SIDE_BAND:
		return plan_side_band(&live->planner);
	case SAMPLES:
		return plan_samples(&live->planner, live->stack_copy);
	default:
		return plan_waits(&live->planner, live->stack_copy, live->switches.period);
	}
}

/* Without the privilege for whole CPUs, a user's later processes have to be looked for. */
static void discover_processes(struct live *live)
{
	CLEANUP(int_vec_free) int_vec pids = { 0 };

	if (live->targets.kind != SCOPE_USER || live->per_cpu[SIDE_BAND] ||
	    live->complete_until < live->discovered_at + DISCOVERY_INTERVAL)
		return;
	live->discovered_at = live->complete_until;
	targets_discover(&live->targets, &pids);
	for (size_t i = SIDE_BAND; pids.count && i < CHANNELS; i++) {
		event_set_close_ended(&live->channels[i].current);
		vec_foreach(pid, &pids)
			channel_add_process(&live->channels[i], *pid);
	}
}

/* Bounds what stacks cost a program that switches very often, by taking one in so many. */
static void pace_switch_stacks(struct live *live)
{
	uint64_t elapsed = subtract_or_zero(live->complete_until, live->switches.counted_since);
	struct error ignored;

	if (!channel_is_open(&live->channels[WAITS]) ||
	    channel_is_changing(&live->channels[WAITS]) || !live->planner.access.kernel ||
	    elapsed < SWITCH_RATE_INTERVAL)
		return;
	uint64_t rate = live->switches.count * SECOND / elapsed, period = live->switches.period;
	/* Odd, against an alternating pattern. */
	uint64_t needed = (rate / SWITCH_STACKS_A_SECOND) | 1;

	live->switches.count = 0;
	live->switches.counted_since = live->complete_until;
	if ((needed <= 2 * period && 3 * needed > period) ||
	    !live_open_channel(live, WAITS, plan_waits(&live->planner, live->stack_copy, needed),
			       &ignored))
		return;
	live->switches.period = needed;
	if (needed == 1)
		notices_end(live->notices, "switch-rate", clock_now());
	if (needed > period)
		notices_set(
			live->notices, "switch-rate",
			N_("At %" PRIu64 " context switches a second, only one wait in %" PRIu64
			   " had its stack taken. Each thread's total is exact; its split by stack is an estimate."),
			rate, needed);
}

static bool samples_only_time(const struct live *live)
{
	vec_foreach(event, &live->planner.events)
		if (!event_measures_time(&event->attr))
			return false;
	return true;
}

/*
 * A new task's event starts with a whole period to go, so one that ends within that is never
 * sampled. Where many come and go, only events on the CPUs give them their share.
 */
static void catch_brief_tasks(struct live *live)
{
	struct channel *samples = &live->channels[SAMPLES];
	bool many = MIN(live->turnover.births, live->turnover.deaths) >= HIGH_TURNOVER;
	struct error ignored;

	if (live->complete_until > live->turnover.counted_since + SECOND) {
		live->turnover.births = live->turnover.deaths = 0;
		live->turnover.counted_since = live->complete_until;
	}
	if (!many || live->turnover.answered || live->per_cpu[SAMPLES] || !live->targets.inherit ||
	    !channel_is_open(samples) || channel_is_changing(samples) || !samples_only_time(live))
		return;
	live->turnover.answered = true;
	live->per_cpu[SAMPLES] = live->planner.access.all_cpus;
	if (live->per_cpu[SAMPLES] &&
	    live_open_channel(live, SAMPLES, present_plan(live, SAMPLES), &ignored))
		return;
	live->per_cpu[SAMPLES] = false;
	notices_set(
		live->notices, "brief-tasks",
		N_("Many tasks are being started, and those that end within a sampling period get too few samples. Run heattop with sudo, or sample more often with -F."));
}

/* The events of a CPU that has been offline stay dead, so all are opened anew. */
static void follow_cpus(struct live *live)
{
	const struct host *host = live->attachment.host;
	uint64_t before = live->cores_signature;
	struct error error;

	for (size_t i = 0; i < CHANNELS; i++)
		if (!live->cpus_unchecked || channel_is_changing(&live->channels[i]))
			return;
	live->cpus_unchecked = false;
	live->cores_signature = cores_signature(host);
	if (live->cores_signature == before || !planner_follow_cpus(&live->planner, host))
		return;
	log_info("the online CPUs have changed");
	notices_end(live->notices, "hotplug", clock_now());
	for (enum channel_name name = 0; name < CHANNELS; name++)
		if (channel_is_open(&live->channels[name]) &&
		    !live_open_channel(live, name, present_plan(live, name), &error) &&
		    cores_signature(host) == live->cores_signature)
			notices_set(live->notices, "hotplug",
				    N_("A CPU that came online is not sampled: %s"), error.message);
	/* Tasks may have changed on that CPU unseen. */
	live->missed_changes = true;
}

void live_adapt(struct live *live)
{
	if (live->behind)
		return;
	for (size_t i = 0; i < CHANNELS; i++)
		channel_finish_change(&live->channels[i], &live->attachment, live->complete_until);
	follow_cpus(live);
	discover_processes(live);
	pace_switch_stacks(live);
	catch_brief_tasks(live);
	dither_apply(&live->dither, &live->channels[SAMPLES].current, live->complete_until);
}

void live_set_stack_copy(struct live *live, uint32_t size)
{
	struct channel *samples = &live->channels[SAMPLES], *waits = &live->channels[WAITS];
	struct error error;

	size = MIN(size, live->most_stack_copy);
	if (size == live->stack_copy || channel_is_changing(samples) || channel_is_changing(waits))
		return;
	if ((channel_is_open(samples) &&
	     !live_open_channel(live, SAMPLES, plan_samples(&live->planner, size), &error)) ||
	    (channel_is_open(waits) &&
	     !live_open_channel(live, WAITS,
				plan_waits(&live->planner, size, live->switches.period), &error))) {
		live->most_stack_copy = MAX(live->stack_copy, size / 2 / KIB * KIB);
		if (size > live->stack_copy)
			notices_set(live->notices, "stack-copy",
				    N_("Deep stacks are cut, because their copy cannot grow: %s"),
				    error.message);
		return;
	}
	if (size < live->stack_copy)
		notices_end(live->notices, "stack-copy", clock_now());
	live->stack_copy = size;
}
