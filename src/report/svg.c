#include "report/svg.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/flame_layout.h"
#include "report/labels.h"
#include "report/markup.h"
#include "report/provenance.h"
#include "report/shorten.h"

#define ELLIPSIS "…"

/* In pixels. The common monospace fonts are 0.6 times as wide as their size. */
#define FONT_SIZE 12
#define COLUMN_WIDTH 7.25

enum {
	WIDTH = 1200,
	MARGIN = 10,
	GRAPH_WIDTH = WIDTH - 2 * MARGIN,
	LINE_HEIGHT = 17,
	BASELINE = 12,
	PADDING = 2,
	TITLE_SIZE = 16,

	/* In columns of text: */
	TEXT_COLUMNS = (int)(GRAPH_WIDTH / COLUMN_WIDTH),
	TITLE_COLUMNS = TEXT_COLUMNS * FONT_SIZE / TITLE_SIZE,
	LEAST_LABEL = 4,
	TOOLTIP_COLUMNS = 240,
	FOLDED_NAME_COLUMNS = 50,

	LINES_OF_A_PARAGRAPH = 4,
	MAX_NOTICES_SHOWN = 10,
};

enum paint {
	PAINT_USER,
	PAINT_KERNEL,
	PAINT_JIT,
	PAINT_INLINED,
	PAINT_PROCESS,
	PAINT_OTHER,
	PAINTS
};

/* The same colours as on the HTML page. */
static const struct {
	const char *colour, *meaning;
} paints[PAINTS] = {
	[PAINT_USER] = { "#ffd787", N_("user code") },
	[PAINT_KERNEL] = { "#ff875f", N_("kernel") },
	[PAINT_JIT] = { "#87d787", N_("generated code") },
	[PAINT_INLINED] = { "#87d7d7", N_("inlined") },
	[PAINT_PROCESS] = { "#afc7ff", N_("process") },
	[PAINT_OTHER] = { "#d0d0d0" },
};

struct image {
	const struct report *report;
	struct flame_layout layout;
	struct buffer body;
	int y; /* of what comes next */
};

static void draw_text(struct image *image, double x, const char *attributes, const char *text)
{
	buffer_printf(&image->body, "<text x=\"%.0f\" y=\"%d\" xml:space=\"preserve\"%s>", x,
		      image->y + BASELINE, attributes);
	markup_add_text(&image->body, text);
	buffer_add(&image->body, "</text>\n");
}

static void draw_paragraph(struct image *image, const char *attributes, const char *text)
{
	auto_buffer struct buffer clean = { 0 };
	CLEANUP(string_vec_free) string_vec lines = { 0 };

	text_clean_utf8(&clean, text);
	text_wrap(buffer_text(&clean), TEXT_COLUMNS - 1, "  ", &lines);
	for (size_t i = 0; i < MIN(lines.count, LINES_OF_A_PARAGRAPH); i++) {
		bool is_cut = i + 1 == LINES_OF_A_PARAGRAPH && i + 1 < lines.count;
		auto_free char *line = xasprintf("%s%s", lines.items[i], is_cut ? ELLIPSIS : "");

		draw_text(image, MARGIN, attributes, line);
		image->y += LINE_HEIGHT;
	}
}

static void label_title(struct buffer *out, const struct report *report)
{
	buffer_add(out, query_is_of_waits(report->query) ? _("Flame graph of the waits of ")
							 : _("Flame graph of "));
	label_subject(out, report->scope, report->status);
}

static void draw_heading(struct image *image)
{
	const struct report *report = image->report;
	auto_buffer struct buffer title = { 0 }, fitted = { 0 }, run = { 0 }, summary = { 0 };
	auto_free char *large = xasprintf(" font-size=\"%d\" font-weight=\"bold\"", TITLE_SIZE);
	CLEANUP(string_vec_free) string_vec filter = { 0 };

	label_title(&title, report);
	shorten_end(&fitted, title.bytes, TITLE_COLUMNS, ELLIPSIS);
	draw_text(image, MARGIN, large, fitted.bytes);
	image->y += LINE_HEIGHT + MARGIN / 2;
	buffer_printf(&run, _("Host: %s   Time: "), describe_host(report));
	describe_time(&run, report);
	buffer_add(&run, "   heattop, ");
	label_event(&run, &report->result->event, report->status->stacks);
	draw_paragraph(image, "", run.bytes);
	label_summary(&summary, report->result, query_is_of_waits(report->query));
	draw_paragraph(image, "", summary.bytes);
	list_filter_lines(&filter, report);
	vec_foreach(line, &filter)
		draw_paragraph(image, " font-weight=\"bold\"", *line);
}

static enum paint paint_of(const struct box *box)
{
	static const enum paint of_code[] = { [CODE_USER] = PAINT_USER,
					      [CODE_KERNEL] = PAINT_KERNEL,
					      [CODE_JIT] = PAINT_JIT,
					      [CODE_LABEL] = PAINT_OTHER,
					      [CODE_WORK] = PAINT_OTHER };

	if (box->kind != BOX_FRAME)
		return box->kind == BOX_PROCESS ? PAINT_PROCESS : PAINT_OTHER;
	return box->first->facts.inlined ? PAINT_INLINED : of_code[box->first->facts.kind];
}

static void draw_legend(struct image *image)
{
	bool is_used[PAINTS] = { false };
	double x = MARGIN;

	vec_foreach(box, &image->layout.boxes)
		is_used[paint_of(box)] = true;
	for (enum paint paint = 0; paint < PAINTS; paint++) {
		if (!is_used[paint] || !paints[paint].meaning)
			continue;
		buffer_printf(
			&image->body,
			"<rect x=\"%.0f\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", x,
			image->y + PADDING, FONT_SIZE, FONT_SIZE, paints[paint].colour);
		draw_text(image, x + LINE_HEIGHT, "", _(paints[paint].meaning));
		x += LINE_HEIGHT + COLUMN_WIDTH * (text_width(_(paints[paint].meaning)) + 2);
	}
	draw_text(image, x, " fill=\"#555\"",
		  _("Callers are above their callees. Width is the share, not the order in time."));
	image->y += LINE_HEIGHT;
}

static void label_fold(struct buffer *out, const struct box *box)
{
	size_t count = (size_t)(box->last - box->first) + 1;

	buffer_printf(out, ngettext("[%zu frame] ", "[%zu frames] ", count), count);
	shorten_function(out, &box->first->facts, FOLDED_NAME_COLUMNS, ELLIPSIS);
	buffer_add(out, " → " ELLIPSIS " → ");
	shorten_function(out, &box->last->facts, FOLDED_NAME_COLUMNS, ELLIPSIS);
}

static void label_box(struct buffer *out, const struct box *box, int columns)
{
	auto_buffer struct buffer text = { 0 };

	switch (box->kind) {
	case BOX_FRAME:
		shorten_function(out, &box->first->facts, columns, ELLIPSIS);
		return;
	case BOX_ALL:
		buffer_add(&text, _("all"));
		break;
	case BOX_PROCESS:
		label_key(&text, box->first, box->first->keys.keys[0]);
		break;
	case BOX_FOLD:
		label_fold(&text, box);
		break;
	case BOX_DEEPER:
		buffer_add(&text, _("[deeper frames]"));
		break;
	}
	shorten_task(out, buffer_text(&text), columns, ELLIPSIS);
}

static void add_tooltip(struct buffer *out, const struct report *report, const struct box *box)
{
	const struct result *result = report->result;
	auto_buffer struct buffer name = { 0 }, figures = { 0 };

	label_box(&name, box, TOOLTIP_COLUMNS);
	if (box->kind == BOX_FRAME && *box->first->facts.dso)
		buffer_printf(&name, "  (%s)", box->first->facts.dso);
	buffer_printf(&figures, "%.2f%%, %s ", result_percent(result, &box->amount),
		      label_rate_title(result, query_is_of_waits(report->query)));
	label_rate(&figures, result, result_rate(result, &result->window, &box->amount), false);
	buffer_add(out, "<title>");
	markup_add_text(out, buffer_text(&name));
	buffer_add(out, "\n");
	markup_add_text(out, figures.bytes);
	buffer_add(out, "</title>");
}

/* A box with room for it has its share after its name, as a plain image has no tooltips. */
static void add_label(struct buffer *out, const struct result *result, const struct box *box,
		      int columns)
{
	auto_buffer struct buffer label = { 0 };
	auto_free char *share = xasprintf(" %.1f%%", result_percent(result, &box->amount));

	label_box(&label, box, columns);
	buffer_printf(out, "<text x=\"%d\" y=\"%d\">", PADDING, BASELINE);
	markup_add_text(out, buffer_text(&label));
	if (text_width(buffer_text(&label)) + text_width(share) <= columns)
		buffer_printf(out, "<tspan fill=\"#555\">%s</tspan>", share);
	buffer_add(out, "</text>");
}

/* A nested image clips its label, in case the viewer's font is wider than expected. */
static void draw_box(struct image *image, const struct box *box)
{
	struct buffer *out = &image->body;
	double scale = GRAPH_WIDTH / (double)image->layout.boxes.items->amount.weight;
	double width = scale * (double)box->amount.weight;
	int columns = (int)((width - 2 * PADDING) / COLUMN_WIDTH);

	width -= MIN(width / 4, 1); /* a gap to its neighbour */
	buffer_printf(out, "<svg x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\">",
		      MARGIN + scale * (double)box->start, image->y + (int)box->level * LINE_HEIGHT,
		      width, LINE_HEIGHT - 1);
	add_tooltip(out, image->report, box);
	buffer_printf(out, "<rect width=\"100%%\" height=\"100%%\" fill=\"%s\"/>",
		      paints[paint_of(box)].colour);
	if (columns >= LEAST_LABEL)
		add_label(out, image->report->result, box, columns);
	buffer_add(out, "</svg>\n");
}

static void draw_graph(struct image *image)
{
	const struct flame_layout *layout = &image->layout;

	if (!layout->boxes.count) {
		draw_paragraph(image, "", _("There are no samples to draw."));
		return;
	}
	draw_legend(image);
	image->y += MARGIN / 2;
	vec_foreach(box, &layout->boxes)
		draw_box(image, box);
	image->y += (int)layout->levels * LINE_HEIGHT + MARGIN / 2;
	if (!layout->least_weight)
		return;
	auto_free char *remark =
		xasprintf(_("Frames of less than %.2g%% are not drawn."),
			  result_percent(image->report->result,
					 &(struct amount){ .weight = layout->least_weight }));

	draw_paragraph(image, " fill=\"#555\"", remark);
}

static void draw_notices(struct image *image)
{
	const string_vec *notices = &image->report->result->notices;

	for (size_t i = 0; i < MIN(notices->count, MAX_NOTICES_SHOWN + 1); i++) {
		size_t left = notices->count - i;
		auto_free char *text =
			i < MAX_NOTICES_SHOWN
				? xasprintf("! %s", notices->items[i])
				: xasprintf(ngettext("! %zu more notice is in the text format.",
						     "! %zu more notices are in the text format.",
						     left),
					    left);

		draw_paragraph(image, " fill=\"#8a5200\"", text);
	}
}

void write_svg(const struct report *report, struct buffer *out)
{
	struct image image = { report, flame_lay_out(report->result, GRAPH_WIDTH), .y = MARGIN };
	auto_buffer struct buffer title = { 0 };

	draw_heading(&image);
	image.y += MARGIN / 2;
	draw_graph(&image);
	draw_notices(&image);
	buffer_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		      "viewBox=\"0 0 %d %d\" font-size=\"%d\" "
		      "font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\">\n<title>",
		      WIDTH, image.y + MARGIN, WIDTH, image.y + MARGIN, FONT_SIZE);
	describe_run(&title, report);
	markup_add_text(out, title.bytes);
	buffer_printf(
		out, "</title>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
		image.body.bytes);
	buffer_deinit(&image.body);
	vec_free(&image.layout.boxes);
}
