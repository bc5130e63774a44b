/* A result as a document. */
#pragma once

#include "api/engine.h"
#include "base/buffer.h"
#include "report/figures.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_HTML,
};

bool format_parse(const char *name, enum format *format, struct error *error);

/* By the file name's ending; text for any other. */
enum format format_for_file(const char *path);

/* The others hold nothing but stacks: no sort keys, comparison or annotation. */
static inline bool format_has_rows(enum format format)
{
	return format == FORMAT_TEXT || format == FORMAT_JSON;
}

/* Whether a file can hold several, one after the other. */
static inline bool format_is_appendable(enum format format)
{
	return format_has_rows(format) || format == FORMAT_FOLDED;
}

static inline bool format_is_for_machines(enum format format)
{
	return format != FORMAT_TEXT && format != FORMAT_HTML;
}

struct report {
	enum format format;
	const struct scope *scope;
	const struct engine_status *status;
	const struct query *query;
	const struct result *result;
	struct columns columns;
};

/* Changes a query into the one that the format needs. */
void report_fit_query(enum format format, struct query *query);
void report_write(const struct report *report, struct buffer *out);

/* Each format's own. */
void write_text(const struct report *report, struct buffer *out);
void write_json(const struct report *report, struct buffer *out);
void write_folded(const struct report *report, struct buffer *out);
void write_pprof(const struct report *report, struct buffer *out);
void write_html(const struct report *report, struct buffer *out);
