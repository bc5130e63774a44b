#include "report/provenance.h"

#include "base/i18n.h"
#include "base/moment.h"
#include "base/number.h"
#include "base/text.h"
#include "report/labels.h"

#include <inttypes.h>

/* Values of the same name make one condition if they come one after the other. */
static void add_value(condition_vec *conditions, const char *name, const char *title,
		      const char *value)
{
	if (!conditions->count || !text_equal(vec_last(conditions).name, name))
		vec_push(conditions, { name, title });
	vec_push(&vec_last(conditions).values, xstrdup(value));
}

static void add_numbers(condition_vec *conditions, enum sort_key key, const int_vec *numbers)
{
	vec_foreach(number, numbers) {
		auto_free char *text = xasprintf("%d", *number);

		add_value(conditions, key_descriptor(key)->name, sort_key_title(key), text);
	}
}

/* The subject of a live run names its tasks already, but that of a replay is only the file. */
static void add_scope(condition_vec *conditions, const struct report *report)
{
	const struct scope *scope = report->scope;

	if (report->status->recording)
		add_numbers(conditions, scope->kind == SCOPE_THREADS ? KEY_TID : KEY_TGID,
			    &scope->ids);
	add_numbers(conditions, KEY_CPU, &scope->cpus);
}

static void add_term(condition_vec *conditions, const struct report *report,
		     const struct filter_term *term)
{
	const char *label = report->zoom_labels[term->key];
	/* A waker's text is only its name, which other threads have too. */
	bool needs_label = !term->value.text || term->key == KEY_WAKER;

	vec_push(conditions, { key_descriptor(term->key)->name, sort_key_title(term->key) });
	vec_push(&vec_last(conditions).values, needs_label && label ? xstrdup(label)
					       : term->value.text
						       ? xstrdup(term->value.text)
						       : xasprintf("%" PRIu64, term->value.number));
}

static void add_keys(condition_vec *conditions, const struct report *report)
{
	const struct filter *filter = &report->query->filter;

	for (enum sort_key key = 0; key < KEY_COUNT; key++)
		if (filter->allowed[key])
			vec_foreach(text, filter->allowed[key])
				add_value(conditions, key_descriptor(key)->name,
					  sort_key_title(key), *text);
	for (size_t i = 0; i < filter->term_count; i++)
		if (query_is_of_waits(report->query) ||
		    !(key_descriptor(filter->terms[i].key)->flags & KEY_FILTERS_ONLY_WAITS))
			add_term(conditions, report, &filter->terms[i]);
}

condition_vec report_conditions(const struct report *report)
{
	const struct filter *filter = &report->query->filter;
	condition_vec conditions = { 0 };

	add_scope(&conditions, report);
	add_keys(&conditions, report);
	if (filter->text)
		add_value(&conditions, "search", _("Search"), filter->text);
	if (filter->kernel_only)
		add_value(&conditions, "only", _("Only"), "kernel");
	if (filter->hide_kernel)
		add_value(&conditions, "hide", _("Without"), "kernel");
	if (filter->hide_user)
		add_value(&conditions, "hide", _("Without"), "user");
	if (filter->hide_idle_waits && query_is_of_waits(report->query))
		add_value(&conditions, "hide", _("Without"), "idle waits");
	return conditions;
}

void conditions_free(condition_vec *conditions)
{
	vec_foreach(condition, conditions)
		string_vec_free(&condition->values);
	vec_free(conditions);
}

bool report_start(const struct report *report, struct tm *start)
{
	const struct wall_clock *clock = &report->status->clock;

	*start = local_fields(wall_clock_at(clock, report->result->window.span.from));
	return wall_clock_at(clock, 0) != 0;
}

/* An abbreviation alone is ambiguous, and some zones have none but their offset. */
static void add_zone(struct buffer *out, const struct tm *time)
{
	char zone[64];
	bool is_plain = text_equal(time->tm_zone, "UTC") || strchr("+-", *time->tm_zone);

	strftime(zone, sizeof zone,
		 is_plain && !time->tm_gmtoff ? " UTC"
		 : is_plain                   ? " %z"
					      : " %Z (%z)",
		 time);
	buffer_add(out, zone);
}

void describe_time(struct buffer *out, const struct report *report)
{
	struct tm start;
	char date[32];

	if (!report_start(report, &start)) {
		buffer_add(out, _("unknown"));
		return;
	}
	strftime(date, sizeof date, "%F %T", &start);
	buffer_add(out, date);
	add_zone(out, &start);
}

const char *describe_host(const struct report *report)
{
	return *report->status->hostname ? report->status->hostname : _("unknown");
}

void describe_run(struct buffer *out, const struct report *report)
{
	const struct engine_status *status = report->status;
	struct tm start;

	label_run(out, report->scope, status, report->result);
	if (report_start(report, &start))
		add_zone(out, &start);
	/* The subject of a recording has its host. */
	if (!status->recording || !*status->hostname)
		buffer_printf(out, _("   host %s"), describe_host(report));
}

void describe_filter(struct buffer *out, const struct report *report)
{
	CLEANUP(conditions_free) condition_vec conditions = report_conditions(report);

	vec_foreach(condition, &conditions) {
		buffer_printf(out, "%s%s", condition == conditions.items ? _("Filter: ") : "; ",
			      condition->title);
		vec_foreach(value, &condition->values)
			buffer_printf(out, "%s\"%s\"",
				      value == condition->values.items ? " " : ", ", *value);
	}
	if (conditions.count && report->query->relative)
		buffer_add(out, _("; shares are of what passes"));
}

bool filter_is_narrowing(const struct filter *filter)
{
	return filter_hash(filter) !=
	       filter_hash(&(struct filter){ .show_idle = filter->show_idle,
					     .hide_idle_waits = filter->hide_idle_waits });
}

void describe_matched(struct buffer *out, const struct report *report)
{
	const struct result *result = report->result;
	const struct summary *window = &result->window;
	uint64_t count = window->matched.samples;
	auto_buffer struct buffer rate = { 0 };

	if (!filter_is_narrowing(&report->query->filter))
		return;
	label_rate(&rate, result, result_rate(result, window, &window->matched), false);
	buffer_add(out,
		   report->status->stacks ? _("Matched anywhere in the stack: ") : _("Matched: "));
	if (query_is_of_waits(report->query))
		buffer_printf(out,
			      ngettext("%s threads waiting, %" PRIu64 " wait",
				       "%s threads waiting, %" PRIu64 " waits", count),
			      rate.bytes, count);
	else if (result_counts_cores(result))
		buffer_printf(out,
			      ngettext("%s cores, %" PRIu64 " sample",
				       "%s cores, %" PRIu64 " samples", count),
			      rate.bytes, count);
	else
		buffer_printf(out,
			      ngettext("%s a second, %" PRIu64 " sample",
				       "%s a second, %" PRIu64 " samples", count),
			      rate.bytes, count);
	buffer_printf(out, _(", %.1f%% of all"),
		      percent((double)window->matched.weight, (double)window->all.weight));
}

void list_filter_lines(string_vec *lines, const struct report *report)
{
	struct buffer line = { 0 };

	describe_filter(&line, report);
	if (line.length)
		vec_push(lines, buffer_take(&line));
	describe_matched(&line, report);
	if (line.length)
		vec_push(lines, buffer_take(&line));
}

void list_provenance(string_vec *lines, const struct report *report)
{
	UNTRANSLATED_IF(report->query->untranslated);
	struct buffer run = { 0 };

	describe_run(&run, report);
	vec_push(lines, buffer_take(&run));
	list_filter_lines(lines, report);
}
