#include "report/format.h"

#include "base/i18n.h"
#include "base/text.h"

#include <strings.h>

static const char *const names[] = {
	[FORMAT_TEXT] = "text",       [FORMAT_JSON] = "json", [FORMAT_FOLDED] = "folded",
	[FORMAT_PPROF] = "pprof",     [FORMAT_HTML] = "html", [FORMAT_HEAT] = "heat",
	[FORMAT_SUMMARY] = "summary", [FORMAT_SVG] = "svg",
};

bool format_parse(const char *name, enum format *format, struct error *error)
{
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strcasecmp(name, names[i]) == 0) {
			*format = (enum format)i;
			return true;
		}
	}
	return fail_usage(
		error,
		_("unknown format '%s'; choose text, summary, json, folded, pprof, html, svg or heat"),
		name);
}

bool format_name_is_gzip(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && strcasecmp(dot, ".gz") == 0;
}

static bool has_ending(const char *path, const char *const *endings)
{
	size_t length = strlen(path) - (format_name_is_gzip(path) ? strlen(".gz") : 0);
	auto_free char *name = xstrndup(path, length);

	for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
		if (text_find_word(dot + 1, endings) >= 0)
			return true;
	return false;
}

static bool find_by_ending(const char *path, enum format *format)
{
	static const char *const endings[][4] = {
		[FORMAT_TEXT] = { "txt", "text" },
		[FORMAT_JSON] = { "json", "jsonl", "ndjson" },
		[FORMAT_FOLDED] = { "folded", "collapsed" },
		[FORMAT_PPROF] = { "pb", "pprof", "prof" },
		[FORMAT_HTML] = { "html", "htm" },
		[FORMAT_HEAT] = { "heat" },
		[FORMAT_SUMMARY] = { "summary" },
		[FORMAT_SVG] = { "svg" },
	};

	if (has_ending(path, (const char *const[]){ "summary.txt", NULL })) {
		*format = FORMAT_SUMMARY;
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (has_ending(path, endings[i])) {
			*format = (enum format)i;
			return true;
		}
	}
	return false;
}

enum format format_for_file(const char *path)
{
	enum format format;

	return find_by_ending(path, &format) ? format : FORMAT_TEXT;
}

/* Returns what to do about an ending that heattop cannot honour, untranslated; or NULL. */
static const char *remedy_for(const char *path)
{
	static const struct {
		const char *endings[20], *remedy;
	} kinds[] = {
		{ { "data" }, N_("--record writes a recording") },
		{ { "svgz", "png", "jpg", "jpeg", "gif", "webp", "pdf", "ps", "eps", "dot" },
		  N_("a name that ends in .svg or .html gives a flame graph") },
		{ { "zip", "xz", "bz2", "zst", "zstd", "lz4", "lzma", "br", "7z", "rar", "tar",
		    "tgz" },
		  N_("a name that ends in .gz is compressed") },
		{ { "csv", "tsv", "xls", "xlsx", "ods", "xml", "xhtml", "yaml", "yml", "toml",
		    "parquet", "db", "sqlite", "sqlite3", "doc", "docx", "odt", "rtf" },
		  N_("a name that ends in .json gives the rows as data") },
		{ { "speedscope", "cpuprofile", "jfr", "callgrind", "pftrace", "perfetto", "proto",
		    "protobuf", "otlp" },
		  N_("most other tools read .pb.gz or .folded") },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (has_ending(path, kinds[i].endings))
			return kinds[i].remedy;
	return NULL;
}

bool format_is_in_name(const char *path)
{
	return find_by_ending(path, &(enum format){ 0 }) || remedy_for(path);
}

bool format_check_name(const char *path, struct error *error)
{
	const char *remedy = remedy_for(path);

	return !remedy ||
	       fail_usage(error,
			  _("cannot write a report in the format that the name %s stands for; %s"),
			  path, _(remedy));
}
