#include "report/format.h"

#include "base/i18n.h"
#include "base/text.h"

#include <strings.h>

static const char *const names[] = {
	[FORMAT_TEXT] = "text",   [FORMAT_JSON] = "json", [FORMAT_FOLDED] = "folded",
	[FORMAT_PPROF] = "pprof", [FORMAT_HTML] = "html",
};

bool format_parse(const char *name, enum format *format, struct error *error)
{
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strcasecmp(name, names[i]) == 0) {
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
