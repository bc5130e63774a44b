#include "record/record.h"

#include "base/text.h"

bool mapping_is_anonymous(const struct mapping *map)
{
	static const char *const prefixes[] = {
		ANONYMOUS_MAP_NAME, "/anon_hugepage", "/dev/zero", "/SYSV", "[anon",
		"[heap]",           "[stack",
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_after(map->path, prefixes[i]))
			return true;
	return false;
}
