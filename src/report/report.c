#include "report/report.h"

#include "base/gzip.h"
#include "report/folded.h"
#include "report/html.h"
#include "report/json.h"
#include "report/pprof.h"
#include "report/text.h"

void report_fit_query(enum format format, struct query *query)
{
	query->trends = query->timeline = query->quick = query->leaders = false;
	query->sums_any_frame = false;
	if (format != FORMAT_TEXT)
		query->process_level = PROCESS_LEVEL_NONE;
	query->untranslated = format_is_for_machines(format);
	if (format == FORMAT_TEXT)
		return;
	query->chains = CHAINS_NONE;
	if (query->listing.mode)
		query->listing.mode = format == FORMAT_JSON ? LISTING_MIXED : LISTING_NONE;
	if (query->shape == SHAPE_HIERARCHY)
		query->shape = SHAPE_LIST;
	query->stretches = format == FORMAT_JSON;
	if (format == FORMAT_JSON)
		return;
	query->by_longest = false;
	query->shape = format == FORMAT_FOLDED ? SHAPE_STACKS
		       : format == FORMAT_HTML ? SHAPE_TOP_DOWN
					       : SHAPE_LIST;
	query->traces = format == FORMAT_PPROF;
	query->snapshot = format == FORMAT_HEAT;
	query->order = ORDER_BY_NAME;
	query->baseline = (struct span){ 0 };
	query->against_reference = false;
	query->least_percent = 0;
	query->most_rows = 0;
}

static void write_snapshot(const struct report *report, struct buffer *out)
{
	const struct buffer *snapshot = &report->result->snapshot;

	buffer_append(out, buffer_text(snapshot), snapshot->length);
}

void report_write(const struct report *report, struct buffer *out)
{
	static void (*const writers[])(const struct report *, struct buffer *) = {
		[FORMAT_FOLDED] = write_folded, [FORMAT_HTML] = write_html,
		[FORMAT_JSON] = write_json,     [FORMAT_PPROF] = write_pprof,
		[FORMAT_TEXT] = write_text,     [FORMAT_HEAT] = write_snapshot,
	};

	/* pprof is gzipped whatever its name. */
	bool compresses =
		report->path && format_name_is_gzip(report->path) && report->format != FORMAT_PPROF;
	auto_buffer struct buffer plain = { 0 };

	writers[report->format](report, compresses ? &plain : out);
	if (compresses)
		gzip_append(out, &plain);
}
