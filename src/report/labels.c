#include "report/labels.h"

#include "api/task_names.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/time_labels.h"

#include <inttypes.h>
#include <math.h>

#define QUIET_CORES 0.03

void label_key(struct buffer *out, const struct row *row, enum sort_key key)
{
	key_descriptor(key)->label(out, &row->facts);
	if (row->processes)
		buffer_printf(out, ngettext(" (%u process)", " (%u processes)", row->processes),
			      row->processes);
	if (key == KEY_SYMBOL)
		label_hosts(out, row);
}

void label_hosts(struct buffer *out, const struct row *row)
{
	if (!row->host || !*row->host)
		return;
	buffer_add(out, _(" in "));
	text_clean(out, row->host);
	if (row->other_hosts)
		buffer_printf(out, ngettext(" and %zu other", " and %zu others", row->other_hosts),
			      (size_t)row->other_hosts);
}

void label_key_in_full(struct buffer *out, const struct row *row, enum sort_key key)
{
	label_key(out, row, key);
	if (key == KEY_TGID && !sort_keys_have(&row->keys, KEY_CMDLINE))
		label_arguments(out, row->facts.process_name, row->facts.command_line);
}

void label_line(struct buffer *out, const struct line *line)
{
	const char *text = line->text ? line->text : "";
	int mnemonic = (int)strcspn(text, " ");

	if (line->kind != LINE_INSTRUCTION || !text[mnemonic])
		text_clean(out, text);
	else
		buffer_printf(out, "%-6.*s%s", mnemonic, text, text + mnemonic);
	const char *name = line->kind == LINE_FUNCTION      ? line->file
			   : line->kind == LINE_INSTRUCTION ? line->target_name
							    : NULL;

	if (name) {
		buffer_add(out, line->kind == LINE_FUNCTION ? "  (" : " <");
		text_clean(out, name);
		buffer_add(out, line->kind == LINE_FUNCTION ? ")" : ">");
	}
	if (line->host) {
		buffer_add(out, _(", inlined in "));
		text_clean(out, line->host);
	}
}

void label_bytes(struct buffer *out, const struct line *line)
{
	buffer_printf(out, "%-23s ", line->bytes);
}

void label_source_position(struct buffer *out, const struct line *line)
{
	text_clean(out, text_base_name(line->file));
	if (line->number)
		buffer_printf(out, ":%d", line->number);
	else if (line->script)
		buffer_add(out, _(", at no known line"));
	if (line->inlined) {
		buffer_add(out, _(" in "));
		text_clean(out, line->inlined);
	}
}

void label_line_share(struct buffer *out, const struct amount *amount, double share)
{
	if (amount->weight)
		buffer_printf(out, "%.2f%%", share);
}

static void label_targets(struct buffer *out, const struct scope *scope,
			  const struct engine_status *status)
{
	size_t others = scope->ids.count - 1;

	if (*status->name)
		label_task(out, status->name, scope->ids.items[0]);
	else
		buffer_printf(out, "%d", scope->ids.items[0]);
	if (others)
		buffer_printf(out, ngettext(" and %zu other", " and %zu others", others), others);
	if (status->has_descendants)
		buffer_add(out, _(" + descendants"));
	else if (!others && status->scope == SCOPE_PROCESSES && status->threads)
		buffer_printf(out, ngettext(", %zu thread", ", %zu threads", status->threads),
			      status->threads);
}

void label_subject(struct buffer *out, const struct scope *scope,
		   const struct engine_status *status)
{
	if (status->recording) {
		const char *name = text_base_name(status->recording);

		text_clean(out, *name ? name : status->recording);
		buffer_add(out, *status->hostname ? _(" from ") : "");
		text_clean(out, status->hostname);
	} else if (scope->ids.count) {
		label_targets(out, scope, status);
	} else if (status->scope == SCOPE_USER) {

		buffer_add(out, _("processes of "));
		text_clean(out, status->user);
	} else {
		buffer_printf(out, ngettext("%zu CPU", "%zu CPUs", status->cpus), status->cpus);
	}
	if (scope->cgroup) {
		buffer_add(out, _(", cgroup "));
		text_clean(out, scope->cgroup);
	}
}

void label_event(struct buffer *out, const struct event_info *event, bool stacks)
{
	text_clean(out, event->name);
	if (event->frequency)
		buffer_printf(out, " %" PRIu64 " Hz", event->frequency);
	else if (event->period)
		buffer_printf(out, _(" every %" PRIu64), event->period);
	if (event_is_multiplexed(event))
		buffer_printf(out, _(", scaled from %.0f%%"), 100 * (1 - event->missed));
	if (event->user_only)
		buffer_add(out, _(", user only"));
	if (stacks)
		buffer_add(out, _(", stacks"));
}

void label_run(struct buffer *out, const struct scope *scope, const struct engine_status *status,
	       const struct result *result)
{
	time_t start = (time_t)((wall_clock_at(&status->clock, result->window.span.from)) / SECOND);
	char date[32];

	strftime(date, sizeof date, "%F %T", localtime_r(&start, &(struct tm){ 0 }));
	buffer_add(out, "heattop  ");
	label_subject(out, scope, status);
	buffer_add(out, "   ");
	label_event(out, &result->event, status->stacks);
	buffer_printf(out, "   %s", date);
}

const char *label_rate_title(const struct result *result, bool waits)
{
	if (waits)
		return _("Threads");
	return result_counts_cores(result) ? _("Cores") : _("Per s");
}

/* All of a result's rates get enough decimals to show a few percent of its whole. */
static int decimals_for_cores(const struct result *result)
{
	double whole = MAX(result_rate(result, &result->window, &result->window.matched),
			   result_rate(result, &result->baseline, &result->baseline.matched));

	return whole >= 0.3 || whole <= 0 ? 2 : whole >= 0.03 ? 3 : 4;
}

void label_rate(struct buffer *out, const struct result *result, double rate, bool with_sign)
{
	static const char *const units[] = { "", "k", "M", "G", "T" };
	size_t unit = 0;

	if (!result_has_rates(result)) {
		buffer_add(out, UNKNOWN_FIGURE);
		return;
	}
	for (; fabs(rate) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		rate /= 1000;
	int decimals = fabs(rate) >= 99.95                    ? 0
		       : !result_counts_cores(result) || unit ? 1
		       : fabs(rate) >= 1                      ? 2
							      : decimals_for_cores(result);

	if (fabs(rate) * exp10(decimals) < 0.5) {
		rate = 0;
		with_sign = false;
	}
	buffer_printf(out, with_sign ? "%+.*f%s" : "%.*f%s", decimals, rate, units[unit]);
}

static void label_length(struct buffer *out, const struct summary *window)
{
	uint64_t length = span_length(window->span);

	if (length >= 10 * MINUTE || window->is_exact)
		label_duration(out, length);
	else
		buffer_printf(out, _("%.*f s"), length % SECOND ? 1 : 0, to_seconds(length));
}

void label_summary(struct buffer *out, const struct result *result, bool waits)
{
	const struct summary *window = &result->window;
	double kernel = percent((double)window->kernel_weight, (double)window->shown.weight);
	double guest = percent((double)window->guest_weight, (double)window->shown.weight);
	double without_stack =
		percent((double)window->weight_without_stack, (double)window->matched.weight);
	uint64_t samples = window->shown.samples;

	if (summary_is_unwatched(window)) {
		buffer_add(out, _("waits were not watched then"));
		return;
	}
	buffer_add(out, summary_is_approximate(window) ? "~" : "");
	label_rate(out, result, result_rate(result, window, &window->shown), false);
	if (result->has_running) {
		buffer_add(out, _(" threads running or waiting   in "));
	} else if (waits) {
		buffer_add(out, _(" threads waiting   "));
		buffer_printf(out,
			      ngettext("%" PRIu64 " wait in ", "%" PRIu64 " waits in ", samples),
			      samples);
	} else {
		buffer_add(out, result_counts_cores(result) ? _(" cores   ") : _(" a second   "));
		buffer_printf(out, _("user %.0f%%  kernel %.0f%%  "),
			      window->shown.weight ? MAX(0, 100 - kernel - guest) : 0, kernel);
		if (window->guest_weight)
			buffer_printf(out, _("guest %.0f%%  "), guest);
		buffer_add(out, " ");
		buffer_printf(
			out, ngettext("%" PRIu64 " sample in ", "%" PRIu64 " samples in ", samples),
			samples);
	}
	if (result->event.lacks_times)
		buffer_add(out, _("? s"));
	else
		label_length(out, window);
	if (window->unknown) {
		buffer_add(out, _("   unknown for "));
		label_duration(out, window->unknown);
	}
	buffer_printf(out, _("   lost %" PRIu64), window->lost);
	if (window->throttled)
		buffer_printf(out, _("   throttled %" PRIu64), window->throttled);
	if (without_stack >= 1) {
		buffer_printf(out, _("   %.0f%% without a stack"), without_stack);
	} else if (samples > window->endings[STACK_NOT_TAKEN]) {
		double whole = percent((double)window->endings[STACK_WHOLE],
				       (double)(samples - window->endings[STACK_NOT_TAKEN]));

		buffer_printf(out, _("   stacks %.1f%% whole"), floor(10 * whole) / 10);
	}
}

void label_idle_waits(struct buffer *out, const struct result *result)
{
	auto_buffer struct buffer threads = { 0 };

	if (result->lanes.columns) {
		if (result->lanes.idle)
			buffer_printf(out,
				      ngettext("%zu thread only waits for work.",
					       "%zu threads only wait for work.",
					       result->lanes.idle),
				      result->lanes.idle);
	} else if (result->window.idle.weight) {
		label_rate(&threads, result,
			   result_rate(result, &result->window, &result->window.idle), false);
		buffer_printf(out, _("%s more threads only wait for work."), threads.bytes);
	}
}

bool result_leaves_out_descendants(const struct result *result, const struct engine_status *status)
{
	return result->window.span.from < status->leaves_out_until ||
	       (result->compared && !status->baseline &&
		result->baseline.span.from < status->leaves_out_until);
}

bool result_is_quiet(const struct result *result, const struct engine_status *status)
{
	return result->event.measures_time && result_counts_cores(result) && !result->window.lost &&
	       !result->window.throttled && !status->misses_targets &&
	       !result_leaves_out_descendants(result, status) &&
	       (status->scope == SCOPE_PROCESSES || status->scope == SCOPE_THREADS) &&
	       span_length(result->window.span) >= SECOND &&
	       result_rate(result, &result->window, &result->window.all) < QUIET_CORES;
}
