/* Changes how sampling is done, as the targets' behaviour shows the need. */
#include "sampling/live_state.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "sampling/events/access.h"
#include "sampling/live.h"

#include <errno.h>

enum {
	SWITCH_STACKS_A_SECOND = 2000,
	FREQUENT_WAITS = 2500, /* a second; and for each CPU, if events are sampled too */
	HIGH_TURNOVER = 25,    /* tasks a second */
};

#define DISCOVERY_INTERVAL SECOND
#define RATE_LIMIT_INTERVAL (500 * MILLISECOND)
#define SWITCH_RATE_INTERVAL (200 * MILLISECOND)

/* For a change that has no notice of its own. */
static bool reopen(struct live *live, enum channel_name name)
{
	struct error error;

	if (live_open_channel(live, name, &error))
		return true;
	notices_set(live->notices, "reopen",
		    N_("The events could not be changed, so sampling goes on as it was: %s"),
		    error.message);
	return false;
}

void live_move_to_cpus(struct live *live)
{
	for (enum channel_name name = SIDE_BAND; name < CHANNELS; name++) {
		live->outdated[name] |= !live->per_cpu[name];
		live->per_cpu[name] = true;
	}
}

void live_reopen_outdated(struct live *live)
{
	for (enum channel_name name = 0; name < CHANNELS; name++) {
		struct channel *channel = &live->channels[name];

		if (!live->outdated[name] || channel_is_changing(channel))
			continue;
		if (channel_is_open(channel) && !reopen(live, name))
			live->per_cpu[name] = channel->current.per_cpu;
		live->outdated[name] = false;
	}
}

static void follow_rate_limit(struct live *live)
{
	if (live->complete_until < live->rate_checked_at + RATE_LIMIT_INTERVAL)
		return;
	live->rate_checked_at = live->complete_until;
	live_check_rate_limit(live);
}

void live_note_attach_problem(struct live *live, pid_t pid, int problem)
{
	struct error error;

	if (problem == EINVAL)
		live_check_rate_limit(live);
	/* Events at the lower rate will be attached to all targets, and so to this one. */
	if (!problem || (problem == EINVAL && live->outdated[SAMPLES]))
		return;
	access_explain(live->attachment.host, problem, pid, &error);
	notices_set(live->notices, "unsampled", N_("A new process is not sampled: %s"),
		    error.message);
	live->misses_targets = true;
}

int live_attach_process(struct live *live, pid_t pid)
{
	for (enum channel_name name = SIDE_BAND; name < CHANNELS; name++) {
		int problem = channel_add_process(&live->channels[name], pid);

		if (problem == EACCES || problem == EPERM)
			return problem;
		live_note_attach_problem(live, pid, problem);
	}
	return 0;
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
		vec_foreach(pid, &pids) {
			int problem = channel_add_process(&live->channels[i], *pid);

			/* Some of a user's processes are protected, as at the start. */
			if (problem != EACCES)
				live_note_attach_problem(live, *pid, problem);
		}
	}
}

/* Above 1 it is a prime, and no small one, so that it does not fall in step with a pattern. */
static uint64_t period_for(uint64_t switches_a_second)
{
	static const uint64_t periods[] = { 7, 13, 29, 61, 127, 251, 509, 1021, 2039 };
	size_t at = 0;

	if (switches_a_second < 2 * SWITCH_STACKS_A_SECOND)
		return 1;
	while (at + 1 < COUNT_OF(periods) &&
	       periods[at] * SWITCH_STACKS_A_SECOND < switches_a_second)
		at++;
	return periods[at];
}

/* Bounds what stacks cost a program that switches very often, by taking one in so many. */
static void pace_switch_stacks(struct live *live)
{
	/* This goes on while the engine is behind, as those stacks may be what keeps it there. */
	uint64_t time = MAX(live->complete_until, live->switches.latest);
	uint64_t elapsed = subtract_or_zero(time, live->switches.counted_since);

	channel_finish_change(&live->channels[WAITS], &live->attachment, time);
	if (!channel_is_open(&live->channels[WAITS]) ||
	    channel_is_changing(&live->channels[WAITS]) || !live->planner.access.kernel ||
	    elapsed < SWITCH_RATE_INTERVAL)
		return;
	uint64_t rate = live->switches.count * SECOND / elapsed, period = live->switches.period;
	uint64_t needed = period_for(rate);

	live->switches.count = 0;
	live->switches.counted_since = time;
	/* It goes down only once the rate is well below what made it go up. */
	if (needed <= period && period_for(2 * rate) >= period)
		return;
	live->switches.period = needed;
	if (!reopen(live, WAITS)) {
		live->switches.period = period;
		return;
	}
	live->switches.earlier_period = period;
	live->switches.changed_at = live->channels[WAITS].changed_at;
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

	if (live->complete_until > live->turnover.counted_since + SECOND) {
		live->turnover.births = live->turnover.deaths = 0;
		live->turnover.counted_since = live->complete_until;
	}
	if (!many || live->turnover.answered || live->per_cpu[SAMPLES] || !live->targets.inherit ||
	    !channel_is_open(samples) || channel_is_changing(samples) || !samples_only_time(live))
		return;
	live->turnover.answered = true;
	live->per_cpu[SAMPLES] = live->planner.access.all_cpus;
	if (live->per_cpu[SAMPLES] && reopen(live, SAMPLES))
		return;
	live->per_cpu[SAMPLES] = false;
	notices_set(
		live->notices, "brief-tasks",
		N_("Many tasks are being started, and those that end within a sampling period get too few samples. Run heattop with sudo, or sample more often with -F."));
}

/*
 * The kernel takes a task's events off the CPU with it, which costs more than the tracer does.
 * Targets that wait very often are spared that by events on the CPUs.
 */
static void spare_frequent_waiters(struct live *live)
{
	struct live_waits *waits = &live->waits;
	bool has_samples = channel_is_open(&live->channels[SAMPLES]);
	uint64_t elapsed = subtract_or_zero(live->complete_until, waits->counted_since);

	if (!waits->tracer || live->has_moved_to_cpus || elapsed < SWITCH_RATE_INTERVAL)
		return;
	uint64_t rate = waits->count * SECOND / elapsed;

	waits->count = 0;
	waits->counted_since = live->complete_until;
	if (rate < FREQUENT_WAITS * (has_samples ? live_cpu_count(live) : 1) ||
	    !samples_only_time(live))
		return;
	live->has_moved_to_cpus = true;
	for (enum channel_name name = SIDE_BAND; name <= FIXED_SAMPLES; name++) {
		live->outdated[name] |= !live->per_cpu[name];
		live->per_cpu[name] = true;
	}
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
		    !live_open_channel(live, name, &error) &&
		    cores_signature(host) == live->cores_signature)
			notices_set(live->notices, "hotplug",
				    N_("A CPU that came online is not sampled: %s"), error.message);
	/* Tasks may have changed on that CPU unseen. */
	live->missed_changes = true;
}

void live_adapt(struct live *live)
{
	pace_switch_stacks(live);
	if (live->behind)
		return;
	for (size_t i = 0; i < CHANNELS; i++)
		channel_finish_change(&live->channels[i], &live->attachment, live->complete_until);
	/* Its last reading has been collected since the pump, so the next can begin. */
	shortages_continue(&live->shortages, live->complete_until);
	follow_cpus(live);
	follow_rate_limit(live);
	live_attach_detached(live);
	live_tree_continue(live);
	discover_processes(live);
	spare_frequent_waiters(live);
	live_reopen_outdated(live);
	catch_brief_tasks(live);
	dither_apply(&live->dither, &live->channels[SAMPLES].current, clock_now());
}

void live_set_stack_copy(struct live *live, uint32_t size)
{
	uint32_t before = live->stack_copy;
	struct error error;

	size = MIN(size, live->most_stack_copy);
	for (enum channel_name name = SAMPLES; name < CHANNELS; name++)
		if (size == before || channel_is_changing(&live->channels[name]))
			return;
	live->stack_copy = size;
	for (enum channel_name name = SAMPLES; name < WAIT_REPORTS; name++) {
		if (!channel_is_open(&live->channels[name]) ||
		    (size > before ? live_open_channel(live, name, &error) : reopen(live, name)))
			continue;
		live->stack_copy = before;
		live->most_stack_copy = MAX(before, size / 2 / KIB * KIB);
		if (size > before)
			notices_set(live->notices, "stack-copy",
				    N_("Deep stacks are cut, because their copy cannot grow: %s"),
				    error.message);
		return;
	}
	if (size < before)
		notices_end(live->notices, "stack-copy", clock_now());
}
