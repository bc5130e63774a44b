#include "sampling/plan.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/i18n.h"
#include "base/number.h"
#include "sampling/events/rate.h"
#include "sampling/targets/cgroups.h"

#include <inttypes.h>
#include <time.h>

#define ORIGIN_FIELDS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

enum {
	TOTAL_RATE = 32000,  /* the default's bound on samples a second, over all CPUs */
	UNKNOWN_RATE = 4000, /* assumed of an event with a fixed period */
	ALL_DAY_RATE = 49,
	TIMER_RATE = 499,
	WAIT_RATE = 330,          /* a wait's two stacks cost a target as much as three samples */
	RELAYED_BYTES = 16 * KIB, /* the least that the rings of relayed samples are sized for */
};

/* Primes, so that sampling does not fall in step with a timer. */
static uint64_t default_frequency(size_t cpus)
{
	static const uint64_t choices[] = { 997, 499, 251, 127 };

	for (size_t i = 0; i < COUNT_OF(choices); i++)
		if (choices[i] * cpus <= TOTAL_RATE)
			return choices[i];
	return 61;
}

static void choose_rate(const struct planner *planner, struct perf_event_attr *attr,
			struct notices *notices)
{
	const struct sampling_settings *settings = planner->settings;
	uint64_t most = planner->access.max_frequency;
	bool occasional = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;

	if (!attr->sample_period) {
		attr->freq = !settings->period && (settings->frequency || !occasional);
		if (!attr->freq)
			attr->sample_period = MAX(settings->period, 1);
		else if (settings->frequency)
			attr->sample_freq = settings->frequency;
		else if (settings->runs_all_day)
			attr->sample_freq = ALL_DAY_RATE;
		else
			attr->sample_freq = default_frequency(planner->sampled_cpus.count);
	}
	uint64_t asked = rate_of(attr);

	if (!rate_limit(attr, most) || asked == FREQUENCY_MAX)
		return;
	if (event_is_clock(attr) && asked > SECOND / SHORTEST_CLOCK_PERIOD)
		notices_set(
			notices, "frequency",
			N_("Sampling at %" PRIu64 " Hz, as the kernel's clocks tick no faster."),
			rate_of(attr));
	else
		notices_set(
			notices, "frequency",
			N_("Sampling at %" PRIu64
			   " Hz, the most that the kernel allows. To raise it: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64),
			most, asked);
}

static void slow_down_clock(struct event_spec *event, uint64_t most, struct notices *notices)
{
	if (event_is_clock(&event->attr) &&
	    rate_limit(&event->attr, rate_punctual_for_clocks(most)))
		notices_set(
			notices, "second-clock",
			N_("%s is sampled at %" PRIu64
			   " Hz, as only one event can be corrected for the ticks that a faster clock skips."),
			event->name, rate_of(&event->attr));
}

/* One event at most gets a timer, which counts in the same privilege levels. */
static void choose_timer(struct planner *planner, struct notices *notices)
{
	uint64_t most = planner->access.max_frequency;

	vec_foreach(event, &planner->events) {
		if (!rate_needs_timing(&event->attr, most))
			continue;
		if (planner->timer.sample_period) {
			slow_down_clock(event, most, notices);
			continue;
		}
		event->timed = true;
		planner->timer = (struct perf_event_attr){
			.type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_CPU_CLOCK,
			.sample_period = SECOND / MIN(rate_safe_for_clocks(most), TIMER_RATE),
			.exclude_user = event->attr.exclude_user,
			.exclude_kernel = event->attr.exclude_kernel,
			.exclude_hv = event->attr.exclude_hv,
			.exclude_idle = 1,
		};
	}
}

bool planner_follow_rate_limit(struct planner *planner, const struct host *host,
			       struct notices *notices)
{
	uint64_t most = access_max_frequency(host), safe = rate_safe_for_clocks(most);

	if (most >= planner->access.max_frequency)
		return false;
	bool changed = rate_limit(&planner->timer, safe);

	planner->access.max_frequency = most;
	vec_foreach(event, &planner->events)
		changed |= rate_limit(&event->attr,
				      event_is_clock(&event->attr) && !event->timed ? safe : most);
	if (changed)
		notices_set(
			notices, "frequency",
			N_("kernel.perf_event_max_sample_rate fell to %" PRIu64
			   " during the run, so heattop has sampled less often since. The kernel lowers it when samples take too long."),
			most);
	return changed;
}

/* Not precise: a precise address would not match the stack pointer that comes with it. */
static bool choose_default_event(struct planner *planner, const struct host *host,
				 struct error *error)
{
	static const struct event_spec choices[] = {
		{ "cycles", { .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES } },
		{ "cpu-clock",
		  .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK } },
	};

	/* The one event that has addresses on any machine. */
	static const struct event_spec faults = {
		"page-faults", { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS }
	};

	/* Cycles would need a fast timer beside them, and take a counter that others may want. */
	for (size_t i = planner->settings->runs_all_day; i < COUNT_OF(choices); i++) {
		struct event_spec event = planner->settings->data ? faults : choices[i];

		event.guests_given = planner->settings->guests;

		if (access_fit_event(host, &planner->access, &event, error)) {
			vec_push(&planner->events, event);
			return true;
		}
	}
	return false;
}

static bool choose_events(struct planner *planner, const struct host *host, struct notices *notices,
			  struct error *error)
{
	if (planner->settings->waits_only)
		return true;
	vec_foreach(event, &planner->settings->events) {
		vec_push(&planner->events, *event);
		vec_last(&planner->events).guests_given |= planner->settings->guests;
		if (!access_fit_event(host, &planner->access, &vec_last(&planner->events), error))
			return false;
	}
	if (!planner->events.count && !choose_default_event(planner, host, error))
		return false;
	vec_foreach(event, &planner->events) {
		choose_rate(planner, &event->attr, notices);
		if (planner->settings->data && event_measures_time(&event->attr))
			notices_set(
				notices, "no-data",
				N_("%s has no data addresses. Use page-faults, a mem: breakpoint, or the CPU's memory events."),
				event->name);
		if (cores_confine(&planner->cores, &event->attr))
			notices_set(
				notices, event->name,
				N_("%s counts on only one kind of this CPU's cores. For the others, add an event of their PMU."),
				event->name);
		if (event->attr.exclude_kernel && !event->levels_given)
			notices_set(
				notices, "user-only",
				N_("Time in the kernel is not sampled. To include it, run heattop with sudo, or: sudo sysctl kernel.perf_event_paranoid=1"));
	}
	choose_timer(planner, notices);
	return true;
}

bool planner_follow_cpus(struct planner *planner, const struct host *host)
{
	const int_vec *asked = &planner->settings->scope.cpus;
	int_vec online = { 0 }, sampled = { 0 };

	host_online_cpus(host, &online);
	vec_foreach(cpu, &online)
		if (!asked->count || int_vec_contains(asked, *cpu))
			vec_push(&sampled, *cpu);
	vec_free(&planner->online_cpus);
	planner->online_cpus = online;
	if (!sampled.count)
		return false;
	vec_free(&planner->sampled_cpus);
	planner->sampled_cpus = sampled;
	return true;
}

static bool choose_cpus(struct planner *planner, const struct host *host, struct error *error)
{
	planner_follow_cpus(planner, host);
	vec_foreach(cpu, &planner->settings->scope.cpus)
		if (!int_vec_contains(&planner->online_cpus, *cpu))
			return fail_usage(
				error,
				_("CPU %d is offline or does not exist; lscpu lists those that are online"),
				*cpu);
	return true;
}

bool planner_init(struct planner *planner, const struct host *host,
		  const struct sampling_settings *settings, struct notices *notices,
		  struct error *error)
{
	const char *cgroup = settings->scope.cgroup;

	*planner = (struct planner){ .settings = settings, .cgroup = -1 };
	cores_init(&planner->cores, host);
	return choose_cpus(planner, host, error) && access_probe(host, &planner->access, error) &&
	       choose_events(planner, host, notices, error) &&
	       (!cgroup || (planner->cgroup = cgroup_open(host, cgroup, error)) >= 0);
}

void planner_deinit(struct planner *planner)
{
	vec_free(&planner->events);
	vec_free(&planner->online_cpus);
	vec_free(&planner->sampled_cpus);
	cores_deinit(&planner->cores);
	close_fd(&planner->cgroup);
}

static uint64_t read_format(const struct planner *planner)
{
	return PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
	       (planner->access.lost_counts ? FORMAT_LOST : 0);
}

struct channel_plan plan_kernel_code(const struct planner *planner)
{
	struct perf_event_attr attr = silent_event();

	attr.sample_type = ORIGIN_FIELDS;
	attr.read_format = read_format(planner);
	attr.sample_id_all = attr.ksymbol = 1;
	return (struct channel_plan){
		.attrs = { attr },
		.count = 1,
		.cpus = &planner->online_cpus,
		.cgroup = -1,
		.ring_size = 16 * KIB,
		.side_band = true,
		.kernel_code = true,
	};
}

struct channel_plan plan_side_band(const struct planner *planner)
{
	struct perf_event_attr attr = silent_event();

	attr.sample_type = ORIGIN_FIELDS;
	attr.read_format = read_format(planner);
	attr.sample_id_all = attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 1;
	/* No build_id in the inode's place: files that differ only in their names share one. */
	attr.cgroup = planner->access.cgroups;
	attr.mmap_data = planner->settings->data;
	/* On every CPU and in every cgroup: a task may map its code before it comes our way. */
	return (struct channel_plan){
		.attrs = { attr },
		.count = 1,
		.cpus = &planner->online_cpus,
		.cgroup = -1,
		.ring_size = planner->access.all_cpus ? 256 * KIB : 64 * KIB,
		.side_band = true,
	};
}

static struct perf_event_attr common_attributes(const struct planner *planner,
						struct perf_event_attr attr)
{
	attr.size = sizeof attr;
	attr.use_clockid = attr.sample_id_all = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.read_format = read_format(planner);
	attr.sample_type |= ORIGIN_FIELDS | PERF_SAMPLE_IP;
	if (planner->access.cgroups)
		attr.sample_type |= PERF_SAMPLE_CGROUP;
	return attr;
}

static void add_event(const struct planner *planner, struct channel_plan *plan,
		      struct perf_event_attr attr, uint32_t stack_copy)
{
	enum stack_method stacks = planner->settings->stacks;

	attr = common_attributes(planner, attr);
	if (stacks != STACKS_NONE) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_kernel = attr.exclude_kernel;
		attr.sample_max_stack = planner->access.max_chain;
	}
	if (stacks != STACKS_NONE && arch.sampled_registers) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = arch.sampled_registers;
		attr.sample_stack_user = stack_copy;
	}
	plan->attrs[plan->count++] = attr;
}

/*
 * Waking is costly, so rings last four seconds. With stack copies they last a fifth of one, or for
 * the recorder a whole one if that fits in 1 MiB.
 */
static struct channel_plan plan_rings(const struct planner *planner, uint64_t rate,
				      uint32_t stack_copy)
{
	bool stacks = planner->settings->stacks != STACKS_NONE;
	size_t record_size = stacks ? 512 + stack_copy : 64;
	size_t wanted = rate * record_size * (stack_copy >= KIB ? 1 : 20) / 5;

	if (planner->settings->runs_all_day)
		wanted = MAX(wanted, MIN(rate * record_size, MIB));
	size_t share = CLAMP(128 * MIB / planner->sampled_cpus.count, MIB,
			     stack_copy >= KIB ? 8 * MIB : MIB);
	size_t size =
		round_up_to_power_of_two(CLAMP(wanted, MAX(64 * KIB, 8 * record_size), share));
	size_t least = round_up_to_power_of_two(2 * record_size);

	if (planner->settings->ring_size)
		size = MAX(planner->settings->ring_size, least);
	return (struct channel_plan){
		.cpus = &planner->sampled_cpus,
		.cgroup = planner->cgroup,
		.ring_size = size,
		.least_ring_size = least,
	};
}

static bool takes_periods(const struct planner *planner)
{
	vec_foreach(event, &planner->events)
		if (rate_needs_period_field(&event->attr))
			return true;
	return false;
}

static bool is_set_apart(const struct planner *planner, const struct event_spec *event)
{
	return rate_forbids_period_field(&event->attr) && takes_periods(planner);
}

/* It has the layout of the other events, but takes no stack. */
static void add_timer(const struct planner *planner, struct channel_plan *plan)
{
	struct perf_event_attr attr = planner->timer;

	attr.sample_type = plan->attrs[0].sample_type;
	plan->places[plan->count] = TIMER_PLACE;
	add_event(planner, plan, attr, 0);
	plan->attrs[plan->count - 1].exclude_callchain_user = 1;
	plan->attrs[plan->count - 1].exclude_callchain_kernel = 1;
}

static uint64_t expected_rate(const struct event_spec *event)
{
	return rate_of(&event->attr) ? rate_of(&event->attr) : UNKNOWN_RATE;
}

static struct channel_plan plan_events(const struct planner *planner, uint32_t stack_copy,
				       bool apart)
{
	uint64_t rate = 0, fields = (planner->settings->data ? PERF_SAMPLE_ADDR : 0) |
				    (!apart && takes_periods(planner) ? PERF_SAMPLE_PERIOD : 0);

	vec_foreach(event, &planner->events)
		if (is_set_apart(planner, event) == apart)
			rate += expected_rate(event);
	struct channel_plan plan = plan_rings(planner, rate, stack_copy);

	vec_foreach(event, &planner->events) {
		struct perf_event_attr attr = event->attr;

		if (is_set_apart(planner, event) != apart)
			continue;
		attr.sample_type = fields;
		plan.places[plan.count] = (uint8_t)(event - planner->events.items);
		add_event(planner, &plan, attr, stack_copy);
	}
	if (!apart && planner->timer.sample_period)
		add_timer(planner, &plan);
	return plan;
}

struct channel_plan plan_samples(const struct planner *planner, uint32_t stack_copy)
{
	return plan_events(planner, stack_copy, false);
}

struct channel_plan plan_fixed_samples(const struct planner *planner, uint32_t stack_copy)
{
	return plan_events(planner, stack_copy, true);
}

struct channel_plan plan_waits(const struct planner *planner, uint32_t stack_copy, uint64_t period)
{
	struct perf_event_attr attr = silent_event();
	struct channel_plan plan = plan_rings(planner, UNKNOWN_RATE, stack_copy);

	plan.of_waits = true;
	attr.context_switch = 1;
	if (planner->access.kernel) {
		attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		attr.exclude_kernel = 0;
		attr.exclude_idle = 1;
		attr.sample_period = period;
	}
	add_event(planner, &plan, attr, stack_copy);
	return plan;
}

static struct channel_plan plan_relay_rings(const struct planner *planner, uint64_t rate,
					    uint32_t stack_copy)
{
	struct channel_plan plan = plan_rings(planner, rate, stack_copy);

	plan.cgroup = -1;
	plan.is_relayed = true;
	return plan;
}

static struct perf_event_attr output_event(uint64_t fields)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_BPF_OUTPUT,
					 .sample_period = 1,
					 .sample_type = PERF_SAMPLE_RAW | fields };
}

struct channel_plan plan_relayed(const struct planner *planner, uint32_t stack_copy)
{
	uint64_t rate = planner->events.count ? 0 : UNKNOWN_RATE;

	vec_foreach(event, &planner->events)
		rate += expected_rate(event);
	struct channel_plan plan = plan_relay_rings(planner, rate, MAX(stack_copy, RELAYED_BYTES));

	add_event(planner, &plan, output_event(planner->settings->data ? PERF_SAMPLE_ADDR : 0),
		  stack_copy);
	return plan;
}

uint64_t plan_wait_rate(const struct planner *planner)
{
	return MIN(default_frequency(planner->sampled_cpus.count), WAIT_RATE);
}

/* Most waits have a second stack, that of their waker. */
struct channel_plan plan_wait_stacks(const struct planner *planner, uint32_t stack_copy)
{
	struct channel_plan plan = plan_relay_rings(planner, 2 * plan_wait_rate(planner),
						    MAX(stack_copy, RELAYED_BYTES));

	add_event(planner, &plan, output_event(PERF_SAMPLE_ADDR), stack_copy);
	return plan;
}

struct channel_plan plan_wait_reports(const struct planner *planner)
{
	struct channel_plan plan = plan_relay_rings(planner, UNKNOWN_RATE, 0);

	plan.of_waits = true;
	plan.attrs[plan.count++] = common_attributes(planner, output_event(0));
	return plan;
}
