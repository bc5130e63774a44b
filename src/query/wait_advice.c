#include "query/wait_advice.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>

/* Shares, in percent. */
#define WORTH_A_NOTICE 1.0
#define NOTABLE_STEAL 5.0

/* A counter of ticks tells nothing about less. */
#define LEAST_STEAL (100 * MILLISECOND)

enum {
	MOST_QUOTA_NOTICES = 5
};

static void advise_on_watch(const struct conditions *conditions, struct result *result)
{
	static const char *const texts[WATCH_KINDS] = {
		[WATCH_UNPRIVILEGED] = N_(
			"Waits are shown by thread only, because their stacks are taken in the kernel. Run heattop with sudo, or: sudo sysctl kernel.perf_event_paranoid=1"),
		[WATCH_BPF_FORBIDDEN] = N_(
			"Waits have no resources or wakers, and the time from a wake-up until the thread runs counts as sleeping. That takes BPF, which needs root outside of any user namespace, and a kernel that is not locked down."),
		[WATCH_BPF_UNSUPPORTED] = N_(
			"Waits have no resources or wakers, and the time from a wake-up until the thread runs counts as sleeping. That takes BPF, which needs Linux 5.15 or later with CONFIG_DEBUG_INFO_BTF, and before 6.15 CONFIG_KPROBES. --log tells what failed."),
		[WATCH_BPF_NOT_BUILT] = N_(
			"Waits have no resources or wakers, and the time from a wake-up until the thread runs counts as sleeping. That takes BPF, and this heattop was built without libbpf and clang."),
	};

	vec_foreach(period, &conditions->watches)
		if (span_overlap(period->span, result->window.span) && texts[period->kind])
			string_vec_add_once(&result->notices, _(texts[period->kind]));
}

static bool is_traced(const struct conditions *conditions, struct span span)
{
	vec_foreach(period, &conditions->watches)
		if (span_overlap(period->span, span) && period->kind != WATCH_TRACED)
			return false;
	return true;
}

static void advise_on_estimates(const struct conditions *conditions, struct result *result)
{
	const struct summary *window = &result->window;
	double whole = (double)window->matched.weight;
	double drawn = percent((double)window->drawn.weight, whole);
	double error = percent(sqrt(window->drawn.variance) / 2, (double)window->base_weight);
	double without_stack = percent((double)window->weight_without_stack, whole);

	if (drawn >= WORTH_A_NOTICE && is_traced(conditions, window->span))
		vec_push(
			&result->notices,
			xasprintf(
				_("%.0f%% of this time is in waits of under %.2g ms, which were too many to take one by one. They were drawn in proportion to their length, so shares have a standard error of up to %.1f points."),
				drawn, 1000 * to_seconds(window->grain), error));
	else if (drawn >= WORTH_A_NOTICE)
		vec_push(
			&result->notices,
			xasprintf(
				_("The threads switch too often for each wait to have its stack. Each thread's total is exact, but %.0f%% of this time has the stack of another wait of its thread and length, so shares have a standard error of about %.1f points."),
				drawn, error));
	if (without_stack >= WORTH_A_NOTICE)
		vec_push(
			&result->notices,
			xasprintf(
				_("%.0f%% of this time is in waits whose stack was not taken or was lost, so every stack's share may be that much too low."),
				without_stack));
}

void advise_on_waits(const struct conditions *conditions, struct result *result)
{
	const struct summary *window = &result->window;
	double length = (double)span_length(window->span);

	if (summary_is_unwatched(window))
		result_add_headline(result, xstrdup(_("Waits were not watched at that time.")));
	else if (percent((double)subtract_or_zero(window->unwatched, window->unrecorded), length) >=
		 WORTH_A_NOTICE)
		vec_push(
			&result->notices,
			xasprintf(
				_("Waits were not watched for %.1f s of this window. The figures are of the rest."),
				to_seconds(window->unwatched)));
	if (window->unknown)
		vec_push(
			&result->notices,
			xasprintf(
				_("For %.3f s of this window the waits are unknown, as their records were lost. That time counts for no wait, so the figures may be too low."),
				to_seconds(window->unknown)));
	advise_on_watch(conditions, result);
	advise_on_estimates(conditions, result);
}

/* The shortages of one cgroup, or of the hypervisor, within a window. */
struct shortage_sum {
	const struct shortage *latest;
	double denied, wanted, covered;
};

typedef VEC(struct shortage_sum) shortage_sum_vec;

static void add_shortage(shortage_sum_vec *sums, const struct shortage *shortage, uint64_t overlap)
{
	double part = (double)overlap / (double)span_length(shortage->span);
	size_t at = 0;

	while (at < sums->count && !text_equal(sums->items[at].latest->cgroup, shortage->cgroup))
		at++;
	vec_extend(sums, at + 1);
	struct shortage_sum *sum = &sums->items[at];

	sum->latest = shortage;
	sum->denied += part * (double)shortage->denied;
	sum->wanted += part * (double)shortage->wanted;
	sum->covered += (double)overlap;
}

static int compare_denied(const void *a, const void *b)
{
	return COMPARE(((const struct shortage_sum *)b)->denied,
		       ((const struct shortage_sum *)a)->denied);
}

/*
 * The kernel adds up the throttled time of all CPUs. In a period in which a group is throttled, it
 * has run for just its quota, so it stood still for the share of what it wanted that was denied.
 */
static double percent_throttled(const struct shortage_sum *sum)
{
	double periods = (sum->wanted - sum->denied) / (double)MAX(sum->latest->quota, 1);
	double time = periods * (double)sum->latest->period * sum->denied / MAX(sum->wanted, 1);

	return MIN(percent(MIN(time, sum->denied), sum->covered), 100);
}

static void advise_on_quota(const struct shortage_sum *sum, struct result *result)
{
	const struct shortage *latest = sum->latest;

	result_add_headline(
		result,
		xasprintf(
			_("Throttled %.0f%% of the time by a CPU quota of %.2f cores (%.0f ms in every %.0f ms), in the cgroup %s. That kept %.2f cores from it."),
			percent_throttled(sum),
			(double)latest->quota / (double)MAX(latest->period, 1),
			1000 * to_seconds(latest->quota), 1000 * to_seconds(latest->period),
			latest->cgroup, sum->denied / sum->covered));
}

void advise_on_shortages(const struct conditions *conditions, struct result *result)
{
	struct span window = result->window.span;
	double length = (double)span_length(window);
	shortage_sum_vec sums = { 0 };
	size_t quotas = 0;

	vec_foreach(shortage, &conditions->shortages)
		if (span_overlap(shortage->span, window))
			add_shortage(&sums, shortage, span_overlap(shortage->span, window));
	vec_sort(&sums, compare_denied);
	vec_foreach(sum, &sums) {
		if (*sum->latest->cgroup) {
			if (percent_throttled(sum) >= WORTH_A_NOTICE &&
			    quotas++ < MOST_QUOTA_NOTICES)
				advise_on_quota(sum, result);
		} else if (sum->denied >= LEAST_STEAL &&
			   percent(sum->denied, length) >= NOTABLE_STEAL &&
			   percent(sum->denied, sum->wanted) >= NOTABLE_STEAL) {
			vec_push(
				&result->notices,
				xasprintf(
					_("Steal time: the hypervisor kept %.2f cores from this machine, which is %.0f%% of what it wanted at those times. A thread seems to run meanwhile, but gets nothing done."),
					sum->denied / length, percent(sum->denied, sum->wanted)));
		}
	}
	vec_free(&sums);
}
