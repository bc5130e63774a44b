#include "base/build_id.h"

#include "base/number.h"

#include <string.h>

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

struct build_id build_id_as_recorded(const struct build_id *id)
{
	return build_id_of(id->bytes, MIN(id->size, MAX_RECORDED_BUILD_ID));
}

bool build_id_matches(const struct build_id *id, const struct build_id *wanted)
{
	struct build_id recorded = build_id_as_recorded(id);

	return build_id_equal(id, wanted) || build_id_equal(&recorded, wanted);
}

struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text formatted = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(formatted.text + 2 * i, 3, "%02x", id->bytes[i]);
	return formatted;
}

char *build_id_path(const char *directory, const struct build_id *id, const char *ending)
{
	struct build_id_text hex = build_id_format(id);

	return xasprintf("%s/.build-id/%.2s/%s%s", directory, hex.text, hex.text + 2, ending);
}
