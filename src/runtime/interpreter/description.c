#include "runtime/interpreter/description.h"

#include "runtime/script_frame.h"

#include <inttypes.h>

bool description_is_whole(const struct description *description, size_t size)
{
	size_t head = offsetof(struct description, bytes);

	if (size < head || size > sizeof *description)
		return false;
	for (size_t i = 0; i < PARTS; i++)
		if (head + description->parts[i].start + description->parts[i].size > size)
			return false;
	return true;
}

char *description_text(const struct description *description, enum description_part part)
{
	struct cursor text = description_part(description, part);

	return xstrndup((const char *)text.at, text.left);
}

struct script_function *description_function(const struct description *description,
					     const char *name, const char *file)
{
	char place[16] = "";

	if (description->first_line)
		snprintf(place, sizeof place, "%" PRIu32, description->first_line);
	return script_function_create_at(name, file, place);
}
