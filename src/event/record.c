#include "event/record.h"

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

struct build_id build_id_of(const void *bytes, size_t size)
{
	struct build_id id = { size <= MAX_BUILD_ID ? (uint8_t)size : 0 };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text formatted = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(formatted.text + 2 * i, 3, "%02x", id->bytes[i]);
	return formatted;
}
