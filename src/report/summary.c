#include "report/summary.h"

#include "api/wait_keys.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/callers.h"
#include "report/labels.h"
#include "report/processes.h"
#include "report/provenance.h"
#include "report/summary_table.h"

enum {
	NOTICE_LINES = 7,
	LINES_OF_A_NOTICE = 3,
	LEAST_TABLE = 5, /* lines */
};

/* A part of the page that is about one measure. */
struct section {
	struct report report;
	struct result uncompared; /* a shallow copy, if the baseline lacks this measure */
	struct buffer filter;     /* if the other section has another */
	string_vec heading;
};

/*
 * Returns how many bytes of clean text fit on a line. Characters that take no room count too, since
 * a tracker may count them.
 */
static size_t fit_line(const char *text, int columns)
{
	size_t length = 0, most = text_fit(text, columns);

	for (uint32_t character; length < most && columns > 0; columns--)
		length += MAX(utf8_decode(text + length, &character), 1);
	return length;
}

/* Adds any text, wrapped to at most that many lines. An ellipsis says that it has more. */
static void add_paragraph(string_vec *lines, const char *text, size_t most_lines)
{
	auto_buffer struct buffer clean = { 0 };
	size_t end = lines->count + most_lines;

	text_clean(&clean, text);
	text_wrap(buffer_text(&clean), SUMMARY_COLUMNS, "  ", lines);
	if (lines->count <= end)
		return;
	while (lines->count > end)
		free(lines->items[--lines->count]);
	auto_free char *last = vec_last(lines);

	vec_last(lines) = xasprintf("%.*s%s", (int)fit_line(last, SUMMARY_COLUMNS - 1), last,
				    locale_ellipsis());
}

/* Does the same with a buffer's text, if it has any, and empties it. */
static void take_paragraph(string_vec *lines, struct buffer *text, size_t most_lines)
{
	if (text->length)
		add_paragraph(lines, text->bytes, most_lines);
	buffer_deinit(text);
}

static void describe_baseline(struct buffer *out, const struct report *report)
{
	struct result earlier = { .window = report->result->baseline };
	struct report of_baseline = { .status = report->status, .result = &earlier };
	auto_buffer struct buffer name = { 0 };

	if (span_length(report->query->baseline)) {
		describe_time(&name, &of_baseline);
		buffer_printf(&name, _(", for %.1f s"),
			      to_seconds(span_length(earlier.window.span)));
	} else {
		buffer_add(&name, text_base_name(report->status->baseline));
	}
	buffer_printf(out, _("Baseline: %s; ~ marks a change within the noise"), name.bytes);
}

static void list_heading(string_vec *lines, const struct report *report)
{
	struct buffer text = { 0 };

	buffer_add(&text, _("heattop summary of "));
	label_subject(&text, report->scope, report->status);
	take_paragraph(lines, &text, 1);
	buffer_printf(&text, _("Host: %s   Time: "), describe_host(report));
	describe_time(&text, report);
	take_paragraph(lines, &text, 2);
	if (report->result->compared)
		describe_baseline(&text, report);
	take_paragraph(lines, &text, 1);
}

/* Appends an item such as "lock 6.85" to a line, unless it is slight or the line is full. */
static bool add_rate(struct buffer *line, const struct result *result, const char *name,
		     const struct amount *amount, bool is_first)
{
	size_t before = line->length;

	buffer_printf(line, "%s%s ", is_first ? "" : ", ", name);
	label_rate(line, result, result_rate(result, &result->window, amount), false);
	if (is_first || (text_width(line->bytes) + 3 <= SUMMARY_COLUMNS &&
			 amount->weight >= result->window.shown.weight / 200))
		return true;
	buffer_truncate(line, before);
	buffer_printf(line, ", %s", locale_ellipsis());
	return false;
}

/* One process needs no such line, unless the subject does not name it. */
static void describe_processes(struct buffer *line, const struct report *report)
{
	const struct result *result = report->supplements[SUPPLEMENT_PROCESSES].result;
	process_group_vec groups = result ? group_processes(result) : (process_group_vec){ 0 };
	bool is_subject = groups.count == 1 && groups.items->count == 1 &&
			  !report->status->recording && report->scope->ids.count == 1 &&
			  report->scope->ids.items[0] == groups.items->pid;

	vec_foreach(group, &groups) {
		auto_buffer struct buffer name = { 0 };

		if (is_subject)
			break;
		buffer_add(line, group == groups.items ? _("By process: ") : "");
		label_process_group(&name, group);
		if (!add_rate(line, result, buffer_text(&name), &group->amount,
			      group == groups.items))
			break;
	}
	vec_free(&groups);
}

static void describe_reasons(struct buffer *line, const struct result *result)
{
	struct amount amounts[REASONS] = { 0 };

	vec_foreach(row, &result->rows)
		if (!row->depth)
			amount_add(&amounts[row->facts.reason], &row->self);
	for (bool is_first = true;; is_first = false) {
		enum wait_reason most = 0;

		for (enum wait_reason reason = 0; reason < REASONS; reason++)
			if (amounts[reason].weight > amounts[most].weight)
				most = reason;
		if (!amounts[most].weight)
			return;
		buffer_add(line, is_first ? _("By reason: ") : "");
		if (!add_rate(line, result, wait_reason_name(most), &amounts[most], is_first))
			return;
		amounts[most].weight = 0;
	}
}

static void describe_measure(struct buffer *line, const struct report *report)
{
	const struct result *result = report->result;
	auto_buffer struct buffer idle = { 0 };

	if (!query_is_of_waits(report->query)) {
		buffer_add(line, _("RUNNING  "));
		label_event(line, &result->event, report->status->stacks);
	} else if (result->window.idle.weight) {
		label_rate(&idle, result,
			   result_rate(result, &result->window, &result->window.idle), false);
		buffer_printf(line, _("WAITING  apart from %s threads that only wait for work"),
			      idle.bytes);
	} else {
		buffer_add(line, _("WAITING"));
	}
}

static void list_section_heading(struct section *section)
{
	const struct report *report = &section->report;
	string_vec *lines = &section->heading;
	const struct result *result = report->result;
	bool of_waits = query_is_of_waits(report->query);
	struct buffer text = { 0 };

	vec_push(lines, xstrdup(""));
	describe_measure(&text, report);
	take_paragraph(lines, &text, 1);
	take_paragraph(lines, &section->filter, 2);
	label_summary(&text, result, of_waits);
	take_paragraph(lines, &text, 2);
	describe_matched(&text, report);
	take_paragraph(lines, &text, 1);
	describe_processes(&text, report);
	take_paragraph(lines, &text, 1);
	if (of_waits)
		describe_reasons(&text, result);
	take_paragraph(lines, &text, 1);
}

static bool has_measured(const struct summary *summary)
{
	return summary->all.weight || summary->idle.weight;
}

/* The report's own measure comes first. Returns how many there are. */
static size_t find_sections(struct section *sections, const struct report *report)
{
	struct supplement other = report->supplements[SUPPLEMENT_OTHER_MEASURE];

	sections[0].report = sections[1].report = *report;
	if (!other.result ||
	    (query_is_of_waits(other.query) && !has_measured(&other.result->window)))
		return 1;
	sections[1].report.query = other.query;
	sections[1].report.result = other.result;
	sections[1].report.supplements[SUPPLEMENT_PROCESSES].result = NULL;
	if (!has_measured(&other.result->baseline)) {
		sections[1].uncompared = *other.result;
		sections[1].uncompared.compared = false;
		sections[1].report.result = &sections[1].uncompared;
	}
	return 2;
}

/*
 * A zoom on a kind of wait does not narrow the running, so each section then has its own line. That
 * idle waits are hidden is said by their section.
 */
static void list_filters(string_vec *lines, struct section *sections, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct report report = sections[i].report;
		struct query query = *report.query;

		query.filter.hide_idle_waits = false;
		report.query = &query;
		describe_filter(&sections[i].filter, &report);
	}
	if (count == 1 ||
	    text_equal(buffer_text(&sections[0].filter), buffer_text(&sections[1].filter))) {
		take_paragraph(lines, &sections[0].filter, 2);
		buffer_deinit(&sections[1].filter);
	}
}

/* Those that explain the figures come first, as the last may find no room. */
static string_vec gather_notices(const struct section *sections, size_t count)
{
	string_vec notices = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct result *result = sections[i].report.result;

		if (result->headline)
			string_vec_add_once(&notices, result->headline);
		if (result->filter_hint)
			string_vec_add_once(&notices, result->filter_hint);
	}
	for (size_t i = 0; i < count; i++)
		vec_foreach(notice, &sections[i].report.result->notices)
			string_vec_add_once(&notices, *notice);
	return notices;
}

/* Many notices get a line each rather than being left out. */
static void list_notices(string_vec *lines, const string_vec *notices, size_t most_lines)
{
	size_t shown = notices->count <= most_lines ? notices->count : most_lines - 1;
	size_t left_out = notices->count - shown;

	if (!notices->count)
		return;
	vec_push(lines, xstrdup(""));
	size_t end = lines->count + most_lines - (left_out > 0);

	for (size_t i = 0; i < shown; i++) {
		auto_free char *text = xasprintf("! %s", notices->items[i]);

		add_paragraph(lines, text,
			      MIN(howmany(end - lines->count, shown - i), LINES_OF_A_NOTICE));
	}
	if (left_out)
		vec_push(lines,
			 xasprintf(ngettext("! %zu more notice is in the text format.",
					    "! %zu more notices are in the text format.", left_out),
				   left_out));
}

/* The second table gets two fifths of the room, and each gets what the other does not need. */
static void list_tables(string_vec *tables, const struct section *sections, size_t count,
			size_t room)
{
	if (count == 2)
		list_summary_table(&tables[1], &sections[1].report, MAX(2 * room / 5, LEAST_TABLE));
	list_summary_table(&tables[0], &sections[0].report, room - tables[1].count);
	string_vec_free(&tables[1]);
	if (count == 2)
		list_summary_table(&tables[1], &sections[1].report, room - tables[0].count);
}

/* Writes the lines and frees them. */
static void write_lines(struct buffer *out, string_vec *lines)
{
	vec_foreach(line, lines) {
		bool fits = !(*line)[fit_line(*line, SUMMARY_COLUMNS)];

		buffer_append(out, *line, fit_line(*line, SUMMARY_COLUMNS - !fits));
		buffer_printf(out, "%s\n", fits ? "" : locale_ellipsis());
	}
	string_vec_free(lines);
}

void write_summary(const struct report *report, struct buffer *out)
{
	struct section sections[2] = { 0 };
	size_t count = find_sections(sections, report);
	string_vec heading = { 0 }, tables[2] = { 0 }, remarks = { 0 };
	CLEANUP(string_vec_free) string_vec notices = gather_notices(sections, count);

	list_heading(&heading, report);
	list_filters(&heading, sections, count);
	for (size_t i = 0; i < count; i++)
		list_section_heading(&sections[i]);
	/* The headings take 20 lines at worst. A blank line parts the page from the next one. */
	size_t room = SUMMARY_LINES - 1 - heading.count - sections[0].heading.count -
		      sections[1].heading.count;

	list_notices(&remarks, &notices, MIN(room - count * LEAST_TABLE - 1, NOTICE_LINES));
	list_tables(tables, sections, count, room - remarks.count);
	write_lines(out, &heading);
	for (size_t i = 0; i < count; i++) {
		write_lines(out, &sections[i].heading);
		write_lines(out, &tables[i]);
	}
	write_lines(out, &remarks);
	buffer_add(out, "\n");
}
