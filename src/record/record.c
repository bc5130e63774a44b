#include "record/record.h"

#include "base/text.h"

static bool starts_with_any(const char *path, const char *const *prefixes)
{
	while (*prefixes && !text_after(path, *prefixes))
		prefixes++;
	return *prefixes;
}

bool mapping_is_shared_memory(const struct mapping *map)
{
	static const char *const prefixes[] = { "/anon_hugepage", "/dev/zero", "/SYSV",
						"[anon_shmem", NULL };

	return starts_with_any(map->path, prefixes);
}

bool mapping_is_anonymous(const struct mapping *map)
{
	static const char *const prefixes[] = { ANONYMOUS_MAP_NAME, "[anon", "[heap]", "[stack",
						NULL };

	return starts_with_any(map->path, prefixes) || mapping_is_shared_memory(map);
}
