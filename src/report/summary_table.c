#include "report/summary_table.h"

#include "api/wait_keys.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/callers.h"
#include "report/labels.h"
#include "report/shorten.h"

/* In percent of what the section has. */
#define LEAST_ROW 0.5
#define LEAST_FURTHER_PATH 2.0

enum {
	MOST_ROWS = 12,
	FIGURE_WIDTH = 6,
	SHARE_COLUMNS = 7, /* "100.0% " */
	DETAIL_MARGIN = 15,
	REMARK_COLUMNS = 26,
};

struct table {
	const struct report *report;
	struct figures figures;
	int widths[FIGURE_COUNT];
	VEC(const struct row *) rows;
};

static double part_of_section(const struct summary *summary, uint64_t weight)
{
	return percent((double)weight, (double)summary->shown.weight);
}

static void choose_rows(struct table *table)
{
	const struct result *result = table->report->result;

	vec_foreach(row, &result->rows) {
		double part = MAX(part_of_section(&result->window, row->self.weight),
				  part_of_section(&result->baseline, row->self_before.weight));

		if (!row->depth && table->rows.count < MOST_ROWS &&
		    (part >= LEAST_ROW || !table->rows.count))
			vec_push(&table->rows, row);
	}
}

/* Gives the title if `row` is NULL. */
static void label_figure(struct buffer *out, const struct table *table, size_t index,
			 const struct row *row)
{
	const struct report *report = table->report;
	enum figure figure = table->figures.items[index];

	if (row)
		figure_label(out, figure, report->result, report->query, row, 1);
	else
		buffer_add(out, figure_title(figure, report->result, report->query));
}

static void widen_figures(struct table *table, const struct row *row)
{
	for (size_t i = 0; i < table->figures.count; i++) {
		auto_buffer struct buffer label = { 0 };

		label_figure(&label, table, i, row);
		table->widths[i] =
			MAX(table->widths[i], MAX(text_width(buffer_text(&label)), FIGURE_WIDTH));
	}
}

static void choose_figures(struct table *table)
{
	const struct report *report = table->report;
	struct columns columns = { { { FIGURE_SELF, FIGURE_RATE }, 2 },
				   .longest = query_is_of_waits(report->query) &&
					      report->result->has_longest };

	table->figures = figures_shown(&columns, report->result, report->query);
	widen_figures(table, NULL);
	vec_foreach(row, &table->rows)
		widen_figures(table, *row);
}

/* Only the first `count` figures are given, and the others are left blank. */
static void add_figures(struct buffer *line, const struct table *table, const struct row *row,
			size_t count)
{
	for (size_t i = 0; i < table->figures.count; i++) {
		auto_buffer struct buffer label = { 0 };

		if (i < count)
			label_figure(&label, table, i, row);
		text_pad(line, buffer_text(&label), table->widths[i], true);
		buffer_add(line, " ");
	}
	buffer_add(line, " ");
}

/* Appends foreign text within the room of a remark. The end of a path or an address tells most. */
static void add_remark(struct buffer *out, const char *text, int columns)
{
	auto_buffer struct buffer clean = { 0 };

	text_clean(&clean, text);
	shorten_start(out, buffer_text(&clean), columns, locale_ellipsis());
}

/* "  (libz.so.1)", with the row's other keys. */
static void add_other_keys(struct buffer *out, const struct row *row)
{
	const char *separator = "  (";

	for (size_t i = 0; i < row->keys.count; i++) {
		enum sort_key key = row->keys.keys[i];
		auto_buffer struct buffer label = { 0 };

		if (key == KEY_SYMBOL || key == KEY_CALLER || key == KEY_REASON)
			continue;
		label_key(&label, row, key);
		buffer_add(out, separator);
		shorten_end(out, buffer_text(&label), REMARK_COLUMNS, locale_ellipsis());
		separator = ", ";
	}
	buffer_add(out, out->length ? ")" : "");
}

static char *headline_of(const struct table *table, const struct row *row)
{
	struct buffer line = { 0 };
	auto_buffer struct buffer hosts = { 0 }, keys = { 0 }, rest = { 0 };

	add_figures(&line, table, row, table->figures.count);
	/* A label, such as [preempted], is no place. */
	if (query_is_of_waits(table->report->query))
		buffer_printf(&line, row->facts.kind == CODE_LABEL ? "%s " : _("%s in "),
			      wait_reason_name(row->facts.reason));
	buffer_add(&line, row->facts.inlined ? "[i] " : "");
	label_hosts(&hosts, row);
	add_other_keys(&keys, row);
	shorten_end(&rest, buffer_text(&hosts), REMARK_COLUMNS, locale_ellipsis());
	buffer_add(&rest, buffer_text(&keys));
	shorten_function(
		&line, &row->facts,
		MAX(SUMMARY_COLUMNS - text_width(line.bytes) - text_width(buffer_text(&rest)),
		    REMARK_COLUMNS),
		locale_ellipsis());
	buffer_add(&line, buffer_text(&rest));
	return buffer_take(&line);
}

/* The resource and the waker that more than half of a wait's time has. */
static void list_leaders(string_vec *lines, const struct row *row)
{
	auto_buffer struct buffer resource = { 0 }, waker = { 0 };
	struct buffer line = { 0 };

	add_remark(&resource, row->main_resource, SUMMARY_COLUMNS / 2 - 4);
	add_remark(&waker, row->main_waker, REMARK_COLUMNS);
	if (!resource.length && !waker.length)
		return;
	buffer_printf(&line, "%*s", DETAIL_MARGIN, "");
	if (!waker.length)
		buffer_printf(&line, _("mostly on %s"), resource.bytes);
	else if (!resource.length)
		buffer_printf(&line, _("mostly woken by %s"), waker.bytes);
	else
		buffer_printf(&line, _("mostly on %s, woken by %s"), resource.bytes, waker.bytes);
	vec_push(lines, buffer_take(&line));
}

static void list_callers(string_vec *lines, const struct result *result, const struct row *row)
{
	CLEANUP(caller_paths_free)
	caller_path_vec paths =
		find_caller_paths(result, row, SUMMARY_COLUMNS - DETAIL_MARGIN - SHARE_COLUMNS);

	vec_foreach(path, &paths)
		if (path == paths.items ||
		    part_of_section(&result->window, path->weight) >= LEAST_FURTHER_PATH)
			vec_push(lines, xasprintf("%*s%.1f%% %s", DETAIL_MARGIN, "",
						  result_percent(result,
								 &(struct amount){
									 .weight = path->weight }),
						  path->text));
}

static char *titles_of(const struct table *table)
{
	struct buffer line = { 0 };

	add_figures(&line, table, NULL, table->figures.count);
	if (query_is_of_waits(table->report->query))
		buffer_add(&line, _("Reason and place (thread)"));
	else
		buffer_add(&line, _("Function (shared object)"));
	if (table->report->status->stacks)
		buffer_add(&line, _(", and its callers"));
	return buffer_take(&line);
}

/* What the listed rows leave of the section, as a row without a longest wait. */
static char *remainder_of(const struct table *table, size_t listed)
{
	const struct result *result = table->report->result;
	struct row rest = { .self = result->window.shown, .self_before = result->baseline.shown };
	struct buffer line = { 0 };

	for (size_t i = 0; i < listed; i++) {
		/* An inlined function's Self may be that of other rows too. */
		if (table->rows.items[i]->facts.inlined && listed > 1)
			return NULL;
		rest.self.weight -= table->rows.items[i]->self.weight;
		rest.self.variance -= table->rows.items[i]->self.variance;
		rest.self_before.weight -= table->rows.items[i]->self_before.weight;
		rest.self_before.variance -= table->rows.items[i]->self_before.variance;
	}
	if (!rest.self.weight && !rest.self_before.weight)
		return NULL;
	add_figures(&line, table, &rest,
		    table->figures.count -
			    (table->figures.items[table->figures.count - 1] == FIGURE_LONGEST));
	buffer_add(&line, _("all others"));
	return buffer_take(&line);
}

void list_summary_table(string_vec *lines, const struct report *report, size_t most_lines)
{
	struct table table = { report };
	size_t end = lines->count + most_lines, listed = 0;

	choose_rows(&table);
	if (!table.rows.count || most_lines < 3) {
		vec_free(&table.rows);
		return;
	}
	choose_figures(&table);
	vec_push(lines, titles_of(&table));
	/* The last line is kept for the remainder. The last row may lose some of its callers. */
	while (listed < table.rows.count && lines->count + 1 < end) {
		const struct row *row = table.rows.items[listed++];

		vec_push(lines, headline_of(&table, row));
		list_leaders(lines, row);
		list_callers(lines, report->result, row);
		while (lines->count >= end)
			free(lines->items[--lines->count]);
	}
	char *remainder = remainder_of(&table, listed);

	if (remainder)
		vec_push(lines, remainder);
	vec_free(&table.rows);
}
