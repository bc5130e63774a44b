/* The formats of a report, and what each can hold. */
#pragma once

#include "api/query.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_HTML,
};

bool format_parse(const char *name, enum format *format, struct error *error);

/* Goes by the file name's ending. An unknown ending means text. */
enum format format_for_file(const char *path);

/* The other formats hold nothing but stacks: no sort keys, comparison or annotation. */
static inline bool format_has_rows(enum format format)
{
	return format == FORMAT_TEXT || format == FORMAT_JSON;
}

/* Whether a file can hold several reports, one after the other. */
static inline bool format_is_appendable(enum format format)
{
	return format_has_rows(format) || format == FORMAT_FOLDED;
}

/* Such a format is never translated. */
static inline bool format_is_for_machines(enum format format)
{
	return format != FORMAT_TEXT && format != FORMAT_HTML;
}
