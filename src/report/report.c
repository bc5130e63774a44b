#include "report/report.h"

#include "base/i18n.h"
#include "base/text.h"

#include <strings.h>

static const struct {
	const char *name;
	void (*write)(const struct report *report, struct buffer *out);
} formats[] = {
	[FORMAT_TEXT] = { "text", write_text },       [FORMAT_JSON] = { "json", write_json },
	[FORMAT_FOLDED] = { "folded", write_folded }, [FORMAT_PPROF] = { "pprof", write_pprof },
	[FORMAT_HTML] = { "html", write_html },
};

bool format_parse(const char *name, enum format *format, struct error *error)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (strcasecmp(name, formats[i].name) == 0) {
			*format = (enum format)i;
			return true;
		}
	}
	return fail_usage(error, _("unknown format '%s'; choose text, json, folded, pprof or html"),
			  name);
}

enum format format_for_file(const char *path)
{
	const char *dot = strrchr(path, '.');
	enum format format = FORMAT_TEXT;
	struct error ignored;

	if (text_ends_with(path, ".pb.gz") || text_ends_with(path, ".pprof.gz"))
		return FORMAT_PPROF;
	if (text_ends_with(path, ".htm"))
		return FORMAT_HTML;
	if (dot)
		format_parse(dot + 1, &format, &ignored);
	return format;
}

void report_fit_query(enum format format, struct query *query)
{
	query->trends = query->timeline = query->quick = false;
	query->untranslated = format_is_for_machines(format);
	if (format == FORMAT_TEXT)
		return;
	query->chains = CHAINS_NONE;
	if (query->listing.mode)
		query->listing.mode = format == FORMAT_JSON ? LISTING_MIXED : LISTING_NONE;
	if (query->shape == SHAPE_HIERARCHY)
		query->shape = SHAPE_LIST;
	if (format == FORMAT_JSON)
		return;
	query->shape = format == FORMAT_FOLDED ? SHAPE_STACKS
		       : format == FORMAT_HTML ? SHAPE_TOP_DOWN
					       : SHAPE_LIST;
	query->traces = format == FORMAT_PPROF;
	query->order = ORDER_BY_NAME;
	query->baseline = (struct span){ 0 };
	query->against_reference = false;
	query->least_percent = 0;
	query->most_rows = 0;
}

void report_write(const struct report *report, struct buffer *out)
{
	formats[report->format].write(report, out);
}
