/* The formats of a report, and what each can hold. */
#pragma once

#include "api/query.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_HTML,
	FORMAT_SUMMARY,
	FORMAT_SVG,
	FORMAT_HEAT, /* a snapshot */
};

bool format_parse(const char *name, enum format *format, struct error *error);

/* These go by the ending of a file's name, in either case, and look past a last ".gz". */

/* An unknown ending means text. A summary may end in ".summary.txt", which any program opens. */
enum format format_for_file(const char *path);

/* Whether the ending stands for any format, even one that heattop cannot write. */
bool format_is_in_name(const char *path);

/* Fails if the ending stands for a format or a compression that heattop cannot write. */
bool format_check_name(const char *path, struct error *error);

bool format_name_is_gzip(const char *path);

/* The other formats have a shape of their own: no sort keys, lanes or annotation. */
static inline bool format_has_rows(enum format format)
{
	return format == FORMAT_TEXT || format == FORMAT_JSON;
}

static inline bool format_can_compare(enum format format)
{
	return format_has_rows(format) || format == FORMAT_SUMMARY;
}

/* Whether a file can hold several reports, one after the other. */
static inline bool format_is_appendable(enum format format)
{
	return format_can_compare(format) || format == FORMAT_FOLDED;
}

/* Such a format is never translated. */
static inline bool format_is_for_machines(enum format format)
{
	return format != FORMAT_TEXT && format != FORMAT_SUMMARY && format != FORMAT_SVG &&
	       format != FORMAT_HTML;
}

/* A snapshot has command lines, and those can hold secrets. */
static inline bool format_is_private(enum format format)
{
	return format == FORMAT_HEAT;
}
