#include "report/json.h"

#include "api/wait_keys.h"
#include "base/number.h"
#include "base/text.h"
#include "report/provenance.h"
#include "report/time_labels.h"

#include <inttypes.h>

static void add_string(struct buffer *out, const char *text)
{
	buffer_add(out, "\"");
	while (*text) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);

		if (!length)
			buffer_printf(out, "\\\\x%02x", (unsigned char)*text);
		else if (character == '"' || character == '\\')
			buffer_printf(out, "\\%c", *text);
		else if (character_is_control(character))
			buffer_printf(out, "\\u%04x", character);
		else
			buffer_append(out, text, length);
		text += MAX(length, 1);
	}
	buffer_add(out, "\"");
}

/* Begins a member or, without a name, an element. */
static void begin(struct buffer *out, const char *name)
{
	if (!strchr("{[", out->bytes[out->length - 1]))
		buffer_add(out, ", ");
	if (name)
		buffer_printf(out, "\"%s\": ", name);
}

static void text_member(struct buffer *out, const char *name, const char *text)
{
	begin(out, name);
	add_string(out, text);
}

static void literal_member(struct buffer *out, const char *name, const char *literal)
{
	begin(out, name);
	buffer_add(out, literal);
}

static void flag_member(struct buffer *out, const char *name, bool flag)
{
	literal_member(out, name, flag ? "true" : "false");
}

static void whole_member(struct buffer *out, const char *name, int64_t number)
{
	begin(out, name);
	buffer_printf(out, "%" PRId64, number);
}

static void count_member(struct buffer *out, const char *name, uint64_t count)
{
	whole_member(out, name, (int64_t)count);
}

static void real_member(struct buffer *out, const char *name, double number, int decimals)
{
	begin(out, name);
	buffer_printf(out, "%.*f", decimals, number);
}

static void real_or_null(struct buffer *out, const char *name, double number, bool is_known)
{
	if (is_known)
		real_member(out, name, number, 3);
	else
		literal_member(out, name, "null");
}

static void seconds_member(struct buffer *out, const char *name, uint64_t length)
{
	real_member(out, name, to_seconds(length), 6);
}

static void add_stretches(struct buffer *out, const struct result *result,
			  const struct stretches *stretches)
{
	if (result->has_longest)
		seconds_member(out, "longest", stretches->longest);
	else
		literal_member(out, "longest", "null");
	if (!result->has_stretches || stretches->count <= 0)
		return;
	real_member(out, "long_times", stretches->count, 0);
	seconds_member(out, "long_mean", (uint64_t)(stretches->time / stretches->count));
}

static void add_rate(struct buffer *out, const struct result *result, const struct summary *summary,
		     const struct amount *amount)
{
	if (!result_counts_cores(result))
		literal_member(out, "cores", "null");
	real_or_null(out, result_counts_cores(result) ? "cores" : "per_second",
		     result_rate(result, summary, amount), result_has_rates(result));
}

static void add_figures(struct buffer *out, const struct report *report,
			const struct summary *summary, const struct amount *self,
			const struct amount *total)
{
	const struct result *result = report->result;

	count_member(out, "samples", self->samples);
	real_member(out, "self", percent((double)self->weight, (double)summary->base_weight), 2);
	if (report->query->totals)
		real_member(out, "total",
			    percent((double)total->weight, (double)summary->base_weight), 2);
	add_rate(out, result, summary, self);
	if (result->event.lacks_periods)
		literal_member(out, "period", "null");
	else
		count_member(out, "period", self->weight);
}

/* The members of the task's keys come first, and then those of the code's. */
static void add_keys(struct buffer *out, const struct row *row)
{
	CLEANUP(key_members_free) key_member_vec members = { 0 };

	for (int of_code = false; of_code <= true; of_code++)
		for (enum sort_key key = 0; key < KEY_COUNT; key++)
			if (sort_key_is_of_code(key) == of_code && sort_keys_have(&row->keys, key))
				key_descriptor(key)->members(&members, &row->facts);
	vec_foreach(member, &members) {
		if (member->text)
			text_member(out, member->name, member->text);
		else if (member->is_flag)
			flag_member(out, member->name, member->number);
		else if (member->number < 0)
			literal_member(out, member->name, "null");
		else
			whole_member(out, member->name, member->number);
	}
	if (sort_keys_tell_code(&row->keys))
		flag_member(out, "kernel", row->facts.kind == CODE_KERNEL);
}

static void add_row(struct buffer *out, const struct report *report, const struct row *row)
{
	static const char *const roles[] = {
		[ROW_CALLER] = "caller", [ROW_FOCUS] = "function", [ROW_CALLEE] = "callee"
	};
	const struct result *result = report->result;

	literal_member(out, NULL, "{");
	add_figures(out, report, &result->window, &row->self, &row->total);
	add_stretches(out, result, &row->stretches);
	add_keys(out, row);
	if (row->facts.inlined && sort_keys_have(&row->keys, KEY_SYMBOL))
		flag_member(out, "inlined", true);
	if (row->host && *row->host) {
		text_member(out, "inlined_in", row->host);
		whole_member(out, "other_hosts", row->other_hosts);
	}
	if (row->role == ROW_FRAME)
		whole_member(out, "depth", row->depth);
	else if (row->role != ROW_GROUP)
		text_member(out, "role", roles[row->role]);
	if (result->compared) {
		struct change change = row_change(result, report->query, row);

		real_or_null(out, "change", change.rate, result_has_rates(result));
		flag_member(out, "significant", change.significant);
		literal_member(out, "baseline", "{");
		add_figures(out, report, &result->baseline, &row->self_before, &row->total_before);
		buffer_add(out, "}");
	}
	buffer_add(out, "}");
}

static void add_summary(struct buffer *out, const struct report *report,
			const struct summary *summary)
{
	const struct result *result = report->result;
	bool has_times = !result->event.lacks_times;

	real_or_null(out, "seconds", to_seconds(span_length(summary->span)), has_times);
	count_member(out, "samples", summary->shown.samples);
	count_member(out, "lost", summary->lost);
	count_member(out, "throttled", summary->throttled);
	count_member(out, "idle", summary->idle.samples);
	real_or_null(out, "from", to_seconds(summary->span.from), has_times);
	real_or_null(out, "to", to_seconds(summary->span.to), has_times);
	flag_member(out, "approximate", summary_is_approximate(summary));
	if (!report->status->stacks && filter_tests_code(&report->query->filter)) {
		literal_member(out, "matched", "null");
		return;
	}
	literal_member(out, "matched", "{");
	count_member(out, "samples", summary->matched.samples);
	real_member(out, "share",
		    percent((double)summary->matched.weight, (double)summary->all.weight), 2);
	add_rate(out, result, summary, &summary->matched);
	buffer_add(out, "}");
}

static void add_event(struct buffer *out, const char *name, uint64_t samples)
{
	literal_member(out, NULL, "{");
	text_member(out, "name", name);
	count_member(out, "samples", samples);
	buffer_add(out, "}");
}

static void add_events(struct buffer *out, const struct report *report)
{
	const uint64_t *taken = report->result->window.taken;

	literal_member(out, "events", "[");
	if (query_is_of_waits(report->query))
		add_event(out, report->result->event.name, report->result->window.waits_taken);
	for (size_t i = 0; i < report->status->event_count; i++)
		add_event(out, report->status->events[i].name, taken[i]);
	buffer_add(out, "]");
}

static void add_stack_endings(struct buffer *out, const struct summary *window)
{
	static const char *const names[STACK_ENDS] = {
		[STACK_WHOLE] = "whole",         [STACK_COPY_TOO_SMALL] = "copy_too_small",
		[STACK_TOO_DEEP] = "too_deep",   [STACK_NO_RULE] = "no_rule",
		[STACK_BAD_FRAME] = "bad_frame", [STACK_UNREADABLE] = "unreadable",
	};
	uint64_t counts[STACK_ENDS] = { 0 };

	for (enum stack_end end = STACK_WHOLE; end < STACK_ENDS; end++)
		counts[stack_end_reported(end)] += window->endings[end];
	literal_member(out, "stacks", "{");
	for (enum stack_end end = STACK_WHOLE; end <= STACK_UNREADABLE; end++)
		count_member(out, names[end], counts[end]);
	buffer_add(out, "}");
}

static void optional_member(struct buffer *out, const char *name, const char *text)
{
	if (text)
		text_member(out, name, text);
}

static void add_heat(struct buffer *out, const struct report *report, const struct line *line)
{
	count_member(out, "samples", line->self.samples);
	real_member(out, "self", line_self_percent(report->result, line), 2);
	if (report->status->stacks)
		real_member(out, "beneath", line_beneath_percent(report->result, line), 2);
}

static void begin_line(struct buffer *out, const struct report *report, const struct line *line)
{
	auto_free char *address = xasprintf("0x%" PRIx64, line->address);

	literal_member(out, NULL, "{");
	text_member(out, "address", address);
	add_heat(out, report, line);
}

static void add_script_line(struct buffer *out, const struct report *report,
			    const struct line *line)
{
	literal_member(out, NULL, "{");
	add_heat(out, report, line);
	text_member(out, "file", line->file);
	whole_member(out, "line", line->number);
	optional_member(out, "source", line->text);
	buffer_add(out, "}");
}

static void add_instruction(struct buffer *out, const struct report *report,
			    const struct line *line)
{
	begin_line(out, report, line);
	text_member(out, "bytes", line->bytes);
	text_member(out, "text", line->text);
	optional_member(out, "target", line->target_name);
	optional_member(out, "file", line->file);
	if (line->file)
		whole_member(out, "line", line->number);
	optional_member(out, "source", line->source);
	optional_member(out, "inlined", line->inlined);
	buffer_add(out, "}");
}

static void add_annotations(struct buffer *out, const struct report *report)
{
	const char *end_of_function = "";
	bool in_script = false;

	literal_member(out, "annotations", "[");
	vec_foreach(line, &report->result->listing.lines) {
		if (line->kind == LINE_INSTRUCTION)
			add_instruction(out, report, line);
		if (line->kind == LINE_SOURCE && in_script)
			add_script_line(out, report, line);
		if (line->kind != LINE_FUNCTION)
			continue;
		buffer_add(out, end_of_function);
		end_of_function = "]}";
		begin_line(out, report, line);
		text_member(out, "dso", line->file);
		text_member(out, "symbol", line->text);
		optional_member(out, "inlined_in", line->host);
		in_script = line->script;
		literal_member(out, "instructions", in_script ? "[]" : "[");
		if (in_script)
			literal_member(out, "lines", "[");
	}
	buffer_printf(out, "%s]", end_of_function);
}

static void add_waits(struct buffer *out, const struct result *result)
{
	const struct summary *window = &result->window;

	literal_member(out, "waits", "{");
	seconds_member(out, "unwatched", window->unwatched);
	seconds_member(out, "unknown", window->unknown);
	real_member(out, "estimated",
		    percent((double)window->drawn.weight, (double)window->matched.weight), 2);
	real_member(out, "without_stack",
		    percent((double)window->weight_without_stack, (double)window->matched.weight),
		    2);
	real_member(out, "hidden_idle", result_rate(result, window, &window->idle), 3);
	buffer_add(out, "}");
}

static void begin_thread(struct buffer *out, const struct facts *facts)
{
	literal_member(out, NULL, "{");
	text_member(out, "comm", facts->comm);
	whole_member(out, "pid", facts->pid);
	whole_member(out, "tid", facts->tid);
}

static void add_lanes(struct buffer *out, const struct lanes *lanes)
{
	auto_free char *marks = xcalloc(lanes->columns + 1, 1);

	literal_member(out, "lanes", "[");
	vec_foreach(lane, &lanes->all) {
		for (size_t column = 0; column < lanes->columns; column++)
			marks[column] = lane_mark(lane->cells[column]);
		begin_thread(out, &lane->facts);
		text_member(out, "marks", marks);
		buffer_add(out, "}");
	}
	buffer_add(out, "]");
}

static void add_stalls(struct buffer *out, const struct result *result)
{
	literal_member(out, "stalls", "[");
	vec_foreach(stall, &result->stalls) {
		begin_thread(out, &stall->facts);
		seconds_member(out, "from", stall->span.from);
		seconds_member(out, "seconds", span_length(stall->span));
		text_member(out, "reason", wait_reason_name(stall->facts.reason));
		text_member(out, "dso", stall->facts.dso);
		text_member(out, "symbol", stall->facts.symbol);
		buffer_add(out, "}");
	}
	buffer_add(out, "]");
}

static void add_host_and_zone(struct buffer *out, const struct report *report)
{
	struct tm start;

	report_start(report, &start);
	text_member(out, "time_zone", start.tm_zone);
	whole_member(out, "utc_offset", start.tm_gmtoff);
	if (*report->status->hostname)
		text_member(out, "host", report->status->hostname);
	else
		literal_member(out, "host", "null");
}

static void add_filters(struct buffer *out, const struct report *report)
{
	CLEANUP(conditions_free) condition_vec conditions = report_conditions(report);

	literal_member(out, "filters", "[");
	vec_foreach(condition, &conditions) {
		literal_member(out, NULL, "{");
		text_member(out, "by", condition->name);
		literal_member(out, "values", "[");
		vec_foreach(value, &condition->values)
			text_member(out, NULL, *value);
		buffer_add(out, "]}");
	}
	buffer_add(out, "]");
	flag_member(out, "relative", report->query->relative);
}

void write_json(const struct report *report, struct buffer *out)
{
	const struct result *result = report->result;

	buffer_add(out, "{\"schema\": 1");
	text_member(out, "event", result->event.name);
	add_summary(out, report, &result->window);
	real_member(out, "time",
		    to_seconds(wall_clock_at(&report->status->clock, result->window.span.from)), 3);
	add_host_and_zone(out, report);
	add_filters(out, report);
	flag_member(out, "user_only", result->event.user_only);
	if (result->has_runtime_frames)
		text_member(out, "frames", frame_mode_names[report->query->frames]);
	if (event_is_multiplexed(&result->event))
		real_member(out, "counted", 100 * (1 - result->event.missed), 1);
	if (result->window.guest_weight)
		real_member(out, "guest",
			    percent((double)result->window.guest_weight,
				    (double)result->window.shown.weight),
			    2);
	add_events(out, report);
	if (query_is_of_waits(report->query))
		add_waits(out, result);
	if (report->status->stacks)
		add_stack_endings(out, &result->window);
	if (result->compared) {
		literal_member(out, "baseline", "{");
		add_summary(out, report, &result->baseline);
		buffer_add(out, "}");
	}
	literal_member(out, "notices", "[");
	vec_foreach(notice, &result->notices)
		text_member(out, NULL, *notice);
	vec_foreach(line, &result->listing.lines)
		if (line->kind == LINE_REMARK)
			text_member(out, NULL, line->text);
	buffer_add(out, "]");
	if (report->query->listing.mode)
		add_annotations(out, report);
	if (result->lanes.columns)
		add_lanes(out, &result->lanes);
	if (report->query->stalls)
		add_stalls(out, result);
	literal_member(out, "rows", "[");
	vec_foreach(row, &result->rows)
		add_row(out, report, row);
	buffer_add(out, "]}\n");
}
