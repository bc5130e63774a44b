#include "report/text.h"

#include "api/task_names.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/labels.h"
#include "report/provenance.h"
#include "report/time_labels.h"

#include <inttypes.h>

enum {
	FIGURE_WIDTH = 8,
	OFFSET_WIDTH = 18,
	MAX_ALIGNED = 48, /* a longer name shifts only its own row */
	GRAPH_MARGIN = 12,
	LANE_MARGIN = 26,
};

struct table {
	const struct report *report;
	struct buffer *out;
	struct figures figures;
	struct sort_keys columns;
	int widths[KEY_COUNT];
};

/* A name is cut only to a width that was asked for. */
static void write_key(const struct table *table, size_t column, const char *text)
{
	int fixed = table->report->columns.widths[table->figures.count + column];
	auto_free char *cut = xstrndup(text, fixed ? text_fit(text, fixed) : strlen(text));

	text_pad(table->out, cut, fixed && table->widths[column] ? fixed : table->widths[column],
		 false);
}

static void write_heading(const struct report *report, struct buffer *out)
{
	const struct result *result = report->result;
	auto_buffer struct buffer run = { 0 }, idle = { 0 };
	CLEANUP(string_vec_free) string_vec filter = { 0 };

	describe_run(&run, report);
	buffer_add(out, "# ");
	text_clean(out, run.bytes);
	buffer_add(out, "\n# ");
	label_summary(out, result, query_is_of_waits(report->query));
	buffer_add(out, "\n");
	list_filter_lines(&filter, report);
	vec_foreach(line, &filter) {
		buffer_add(out, "# ");
		text_clean(out, *line);
		buffer_add(out, "\n");
	}
	if (result->compared && !span_length(report->query->baseline)) {
		auto_buffer struct buffer name = { 0 };

		text_clean(&name, report->status->baseline);
		buffer_printf(out,
			      _("# compared with %s; ~ marks a change within the sampling noise\n"),
			      name.bytes);
	} else if (result->compared) {
		buffer_printf(
			out,
			_("# %.1f to %.1f s, compared with %.1f to %.1f s; ~ marks a change within the sampling noise\n"),
			to_seconds(result->window.span.from), to_seconds(result->window.span.to),
			to_seconds(result->baseline.span.from),
			to_seconds(result->baseline.span.to));
	}
	if (query_is_of_waits(report->query))
		label_idle_waits(&idle, result);
	if (idle.length)
		buffer_printf(out, "# %s\n", idle.bytes);
	vec_foreach(notice, &result->notices) {
		buffer_add(out, "# ! ");
		text_clean(out, *notice);
		buffer_add(out, "\n");
	}
	buffer_add(out, "#\n");
}

static bool is_in_graph(const struct row *row)
{
	return row->role == ROW_FRAME && row->depth;
}

static void measure_columns(struct table *table)
{
	for (size_t i = 0; i + 1 < table->columns.count; i++) {
		table->widths[i] = text_width(sort_key_title(table->columns.keys[i]));
		vec_foreach(row, &table->report->result->rows) {
			auto_buffer struct buffer label = { 0 };

			if (!is_in_graph(row))
				label_key(&label, row, table->columns.keys[i]);
			table->widths[i] = CLAMP(text_width(buffer_text(&label)), table->widths[i],
						 MAX_ALIGNED);
		}
	}
}

/* Writes the titles if `row` is NULL. */
static void write_figures(const struct table *table, const struct row *row)
{
	const struct report *report = table->report;

	for (size_t i = 0; i < table->figures.count; i++) {
		enum figure figure = table->figures.items[i];
		auto_buffer struct buffer label = { 0 };

		if (row)
			figure_label(&label, figure, report->result, report->query, row, 2);
		text_pad(table->out,
			 row ? buffer_text(&label)
			     : figure_title(figure, report->result, report->query),
			 figure_width(&report->columns, i, report->result, report->query,
				      FIGURE_WIDTH),
			 true);
		buffer_add(table->out, " ");
	}
	if (!report->columns.offsets)
		return;
	auto_free char *offset =
		row ? xasprintf("%#" PRIx64, row->location.offset) : xstrdup(_("Offset"));

	text_pad(table->out, offset, OFFSET_WIDTH + 1, true);
	buffer_add(table->out, " ");
}

static void write_titles(const struct table *table)
{
	bool nested = table->report->query->shape == SHAPE_HIERARCHY;

	buffer_add(table->out, "#");
	write_figures(table, NULL);
	for (size_t i = 0; i < table->columns.count; i++) {
		buffer_add(table->out, !i ? " " : nested ? " / " : "  ");
		write_key(table, i, sort_key_title(table->columns.keys[i]));
	}
	buffer_add(table->out, "\n");
}

static void write_row(const struct table *table, const struct row *row)
{
	static const char *const roles[] = { [ROW_CALLER] = N_("caller"),
					     [ROW_FOCUS] = N_("function"),
					     [ROW_CALLEE] = N_("callee") };
	bool nested = table->report->query->shape == SHAPE_HIERARCHY;

	buffer_add(table->out, " ");
	write_figures(table, row);
	buffer_printf(table->out, "%*s", 2 * (int)row->depth, "");
	for (size_t i = nested ? row->depth : 0; i < row->keys.count; i++) {
		auto_buffer struct buffer label = { 0 };

		label_key(&label, row, row->keys.keys[i]);
		buffer_add(table->out, i && !nested ? "  " : " ");
		write_key(table, i, buffer_text(&label));
	}
	if (row_role_is_neighbour(row->role))
		buffer_printf(table->out, "  (%s)", _(roles[row->role]));
	buffer_add(table->out, "\n");
}

/* Returns the first row after the descendants of `row`. */
static const struct row *skip_subtree(const struct row *row, const struct row *end)
{
	const struct row *next = row + 1;

	while (next < end && next->depth > row->depth)
		next++;
	return next;
}

static void write_frame(struct buffer *out, const struct row *row)
{
	text_clean(out, row->facts.symbol);
	buffer_add(out, row->facts.inlined ? _(" (inlined)") : "");
	buffer_add(out, "\n");
}

/* Writes the rows below `parent`, up to `end`. Only a branching indents and shows shares. */
static void write_graph(const struct table *table, const struct row *parent, const struct row *end,
			struct buffer *margin)
{
	struct buffer *out = table->out;
	size_t length = margin->length;

	while (parent->has_children && parent[1].total.weight == parent->total.weight &&
	       skip_subtree(parent + 1, end) == end) {
		if (!is_in_graph(parent)) {
			buffer_printf(out, "%s|\n%s---", margin->bytes, margin->bytes);
			buffer_add(margin, "   ");
		} else {
			buffer_add(out, margin->bytes);
		}
		write_frame(out, ++parent);
	}
	size_t fork_length = margin->length;

	for (const struct row *child = parent + 1, *next; child < end; child = next) {
		next = skip_subtree(child, end);
		const char *line = next < end ? "|" : " ";

		buffer_printf(out, "%s|\n%s%s--%.2f%%--", margin->bytes, margin->bytes, line,
			      result_percent(table->report->result, &child->total));
		write_frame(out, child);
		buffer_printf(margin, "%s          ", line);
		write_graph(table, child, next, margin);
		buffer_truncate(margin, fork_length);
	}
	buffer_truncate(margin, length);
}

static void write_line_shares(const struct report *report, const struct line *line,
			      struct buffer *out)
{
	auto_buffer struct buffer self = { 0 }, beneath = { 0 };

	label_line_share(&self, &line->self, line_self_percent(report->result, line));
	label_line_share(&beneath, &line->beneath, line_beneath_percent(report->result, line));
	buffer_printf(out, " %*s", FIGURE_WIDTH, buffer_text(&self));
	if (report->status->stacks)
		buffer_printf(out, " %*s", FIGURE_WIDTH, buffer_text(&beneath));
	if (report->columns.samples)
		buffer_printf(out, " %*.0" PRIu64, FIGURE_WIDTH, line->self.samples);
}

static void write_listing(const struct report *report, struct buffer *out)
{
	const char *titles[] = { _("Self"), report->status->stacks ? _("Beneath") : NULL,
				 report->columns.samples ? _("Samples") : NULL };

	for (size_t i = 0; i < COUNT_OF(titles); i++) {
		buffer_add(out, !i ? "#" : titles[i] ? " " : "");
		text_pad(out, titles[i] ? titles[i] : "", titles[i] ? FIGURE_WIDTH : 0, true);
	}
	buffer_add(out, "\n");
	vec_foreach(line, &report->result->listing.lines) {
		if (line->kind != LINE_REMARK)
			write_line_shares(report, line, out);
		buffer_add(out, line->kind == LINE_REMARK ? "# ! " : "  ");
		if (line->kind == LINE_INSTRUCTION)
			buffer_printf(out, "%c%c %8" PRIx64 ":  ", line->loops ? '|' : ' ',
				      line->is_target ? '>' : ' ', line->address);
		if (line->kind == LINE_INSTRUCTION && report->columns.bytes)
			label_bytes(out, line);
		if (line->kind == LINE_SOURCE) {
			label_source_position(out, line);
			buffer_add(out, line->text && *line->text ? "  " : "");
		}
		label_line(out, line);
		buffer_add(out, "\n");
	}
	buffer_add(out, "\n");
}

static void write_lanes(const struct result *result, struct buffer *out)
{
	const struct lanes *lanes = &result->lanes;
	auto_buffer struct buffer step = { 0 };

	label_duration(&step, span_length(result->window.span) / lanes->columns);
	buffer_printf(out,
		      _("# Threads over time, from %.3f to %.3f s of the run; a column is %s\n# "),
		      to_seconds(result->window.span.from), to_seconds(result->window.span.to),
		      step.bytes);
	label_lane_legend(out, lanes);
	buffer_add(out, "\n");
	vec_foreach(lane, &lanes->all) {
		auto_buffer struct buffer name = { 0 };

		label_task(&name, lane->facts.comm, lane->facts.tid);
		buffer_add(out, "  ");
		text_pad(out, name.bytes, LANE_MARGIN, false);
		buffer_add(out, "|");
		for (size_t column = 0; column < lanes->columns; column++)
			buffer_printf(out, "%c", lane_mark(lane->cells[column]));
		buffer_add(out, "|\n");
	}
	if (lanes->left_out)
		buffer_printf(out, _("# The least busy threads are left out: %zu\n"),
			      lanes->left_out);
	buffer_add(out, "\n");
}

static void write_stalls(const struct result *result, struct buffer *out)
{
	buffer_add(out, result->stalls.count
				? _("# Stalls, by the second of the run at which they began\n")
				: _("# There was no stall.\n"));
	vec_foreach(stall, &result->stalls) {
		buffer_printf(out, " %*.3f  ", FIGURE_WIDTH, to_seconds(stall->span.from));
		label_stall(out, stall);
		buffer_add(out, "\n");
	}
	buffer_add(out, "\n");
}

void write_text(const struct report *report, struct buffer *out)
{
	const struct result *result = report->result;
	struct table table = { report, out, figures_shown(&report->columns, result, report->query),
			       report->query->keys };
	auto_buffer struct buffer margin = { 0 };

	if (!shape_has_keys(report->query->shape))
		table.columns = FUNCTION_KEYS;
	if (report->query->shape != SHAPE_HIERARCHY)
		measure_columns(&table);
	write_heading(report, out);
	if (report->query->listing.mode) {
		write_listing(report, out);
		return;
	}
	if (result->lanes.columns)
		write_lanes(result, out);
	if (report->query->stalls)
		write_stalls(result, out);
	write_titles(&table);
	buffer_printf(&margin, "%*s", GRAPH_MARGIN, "");
	vec_foreach(row, &result->rows) {
		if (is_in_graph(row))
			continue;
		write_row(&table, row);
		if (row->has_children && is_in_graph(row + 1)) {
			write_graph(&table, row,
				    skip_subtree(row, result->rows.items + result->rows.count),
				    &margin);
			buffer_add(out, "\n");
		}
	}
	buffer_add(out, "\n");
}
