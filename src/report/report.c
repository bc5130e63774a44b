#include "report/report.h"

#include "base/gzip.h"
#include "report/folded.h"
#include "report/html.h"
#include "report/json.h"
#include "report/pprof.h"
#include "report/summary.h"
#include "report/svg.h"
#include "report/text.h"

/* Callers of less than this share, in percent, would never be shown, and only take memory. */
#define LEAST_IN_SUMMARY 0.02

/* Makes it a list of Self by those keys, and by any other in which its search looks. */
static void list_by(struct query *query, struct sort_keys keys)
{
	struct sort_keys searched = filter_searched_keys(&query->filter, &query->keys);

	for (size_t i = 0; i < searched.count; i++) {
		unsigned flags = key_descriptor(searched.keys[i])->flags;

		if (!(flags & KEY_ALWAYS_SEARCHED) &&
		    (query_is_of_waits(query) || !(flags & KEY_FILTERS_ONLY_WAITS)))
			sort_keys_add(&keys, searched.keys[i]);
	}
	query->keys = keys;
	query->shape = SHAPE_LIST;
	query->order = ORDER_BY_SELF;
	query->totals = false;
	query->least_of_shown = true;
	query->least_samples = query->lane_columns = 0;
	query->stalls = STALLS_OF_NONE;
}

/* Under a filter on names, a summary tells what ran beneath those functions as well. */
static void fit_to_summary(struct query *query)
{
	bool of_waits = query_is_of_waits(query);

	list_by(query, of_waits ? (struct sort_keys){ { KEY_REASON, KEY_COMM, KEY_CALLER }, 3 }
				: FUNCTION_KEYS);
	query->chains = CHAINS_OF_CALLERS;
	query->least_chain_percent = LEAST_IN_SUMMARY;
	query->leaders = of_waits;
	query->with_running = false;
	query->by_any_frame =
		of_waits || query->filter.text || filter_restricts(&query->filter, KEY_SYMBOL);
}

static void fit_to_image(struct query *query)
{
	query->shape = SHAPE_TOP_DOWN;
	query->order = ORDER_BY_TOTAL;
	query->process_level = PROCESS_LEVEL_IF_SEVERAL;
	query->by_any_frame = true;
}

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
	query->least_percent = 0;
	query->most_rows = 0;
	query->unfolded = NULL;
	if (format == FORMAT_SUMMARY) {
		fit_to_summary(query);
		return;
	}
	query->shape = format == FORMAT_FOLDED ? SHAPE_STACKS
		       : format == FORMAT_HTML ? SHAPE_TOP_DOWN
					       : SHAPE_LIST;
	query->traces = format == FORMAT_PPROF;
	query->snapshot = format == FORMAT_HEAT;
	query->order = ORDER_BY_NAME;
	query->baseline = (struct span){ 0 };
	query->against_reference = false;
	if (format == FORMAT_SVG)
		fit_to_image(query);
}

bool report_supplement_query(enum format format, const struct engine_status *status,
			     enum supplement_kind kind, struct query *query)
{
	if (format != FORMAT_SUMMARY)
		return false;
	if (kind == SUPPLEMENT_PROCESSES) {
		list_by(query, (struct sort_keys){ { KEY_TGID }, 1 });
		query->leaders = false;
		query->chains = CHAINS_NONE;
		return true;
	}
	query->measure = query_is_of_waits(query) ? MEASURE_SAMPLES : MEASURE_WAITS;
	fit_to_summary(query);
	if (!query_is_of_waits(query))
		return status->event_count > 0;
	/* A live run may have watched waits earlier, which only the answer tells. */
	return status->watching_waits || !status->recording;
}

static void write_snapshot(const struct report *report, struct buffer *out)
{
	const struct buffer *snapshot = &report->result->snapshot;

	buffer_append(out, buffer_text(snapshot), snapshot->length);
}

void report_write(const struct report *report, struct buffer *out)
{
	static void (*const writers[])(const struct report *, struct buffer *) = {
		[FORMAT_FOLDED] = write_folded,   [FORMAT_HTML] = write_html,
		[FORMAT_JSON] = write_json,       [FORMAT_PPROF] = write_pprof,
		[FORMAT_TEXT] = write_text,       [FORMAT_HEAT] = write_snapshot,
		[FORMAT_SUMMARY] = write_summary, [FORMAT_SVG] = write_svg,
	};

	/* pprof is gzipped whatever its name. */
	bool compresses =
		report->path && format_name_is_gzip(report->path) && report->format != FORMAT_PPROF;
	auto_buffer struct buffer plain = { 0 };

	writers[report->format](report, compresses ? &plain : out);
	if (compresses)
		gzip_append(out, &plain);
}
