#include "debuginfo/perf_cache.h"

char *perf_cache_path(const struct build_id *id, const char *part)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	auto_free char *directory = chosen ? xstrdup(chosen)
				    : home ? xasprintf("%s/.debug", home)
					   : NULL;

	struct build_id recorded = build_id_as_recorded(id);

	return directory && id->size ? build_id_path(directory, &recorded, part) : NULL;
}
