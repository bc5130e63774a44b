#include "report/html.h"

#include "base/i18n.h"
#include "base/strpool.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/markup.h"
#include "report/provenance.h"

#include <inttypes.h>

#define TITLE_MARK "@TITLE@"
#define MARK "@PROFILE@"

extern const char report_page[];
/* The symbol is global, as link-time optimisation may move its users to other objects. */
__asm__(".pushsection .rodata\n"
	".globl report_page\n"
	"report_page: .incbin \"" PAGE_PATH "\"\n"
	".byte 0\n"
	".popsection");

/* Escapes the text so that it cannot close the HTML element that holds it, or open another. */
static void add_string(struct buffer *out, const char *text)
{
	auto_buffer struct buffer clean = { 0 };

	text_clean_utf8(&clean, text);
	buffer_add(out, "\"");
	for (const char *at = buffer_text(&clean); *at; at++)
		if (strchr("\"\\<>&", *at))
			buffer_printf(out, "\\u%04x", *at);
		else
			buffer_append(out, at, 1);
	buffer_add(out, "\"");
}

static void add_list(struct buffer *out, const char *name, const char *const *texts, size_t count)
{
	buffer_printf(out, "\"%s\": [", name);
	for (size_t i = 0; i < count; i++) {
		buffer_add(out, i ? "," : "");
		add_string(out, texts[i] ? texts[i] : "");
	}
	buffer_add(out, "],\n");
}

static void add_words(const struct report *report, struct buffer *out)
{
	auto_buffer struct buffer title = { 0 }, summary = { 0 };
	CLEANUP(string_vec_free) string_vec filter = { 0 };

	describe_run(&title, report);
	list_filter_lines(&filter, report);
	label_summary(&summary, report->result, query_is_of_waits(report->query));
	const char *const words[] = { title.bytes,  summary.bytes,      _("Search"),
				      _("matches"), _("all"),           _("Self"),
				      _("Total"),   _("Shared object"), _("Symbol") };

	add_list(out, "words", words, COUNT_OF(words));
	add_list(out, "filter", (const char *const *)filter.items, filter.count);
	add_list(out, "notices", (const char *const *)report->result->notices.items,
		 report->result->notices.count);
}

/* The title is in the markup, for programs that show it without running the script. */
static void add_page_until(struct buffer *out, const struct report *report, const char *end)
{
	const char *mark = strstr(report_page, TITLE_MARK), *rest = mark + strlen(TITLE_MARK);
	auto_buffer struct buffer title = { 0 };

	describe_run(&title, report);
	buffer_append(out, report_page, (size_t)(mark - report_page));
	markup_add_text(out, title.bytes);
	buffer_append(out, rest, (size_t)(end - rest));
}

void write_html(const struct report *report, struct buffer *out)
{
	static const char *const kinds[] = { [CODE_USER] = "user",
					     [CODE_KERNEL] = "kernel",
					     [CODE_JIT] = "jit",
					     [CODE_LABEL] = "label",
					     [CODE_WORK] = "work" };
	CLEANUP(strpool_deinit) struct strpool names = { 0 };
	const char *mark = strstr(report_page, MARK), *separator = "";

	add_page_until(out, report, mark);
	buffer_printf(out, "{\"base\": %" PRIu64 ",\n\"frames\": [",
		      report->result->window.base_weight);
	vec_foreach(row, &report->result->rows) {
		buffer_printf(out,
			      "%s[%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRIu64
			      ",%" PRIu64 "]",
			      separator, row->depth, strpool_intern(&names, row->facts.symbol),
			      strpool_intern(&names, row->facts.dso),
			      strpool_intern(&names, row->facts.inlined ? "inlined"
									: kinds[row->facts.kind]),
			      row->self.weight, row->total.weight);
		separator = ",\n";
	}
	buffer_add(out, "],\n");
	add_words(report, out);
	add_list(out, "names", (const char *const *)names.strings.items, names.strings.count);
	buffer_printf(out, "\"waits\": %s}%s", query_is_of_waits(report->query) ? "true" : "false",
		      mark + strlen(MARK));
}
