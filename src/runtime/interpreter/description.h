/* Reads the parts of a function's description. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "runtime/interpreter/protocol.h"

/* Whether so many bytes hold a description and all of its parts. */
bool description_is_whole(const struct description *description, size_t size);

static inline struct cursor description_part(const struct description *description,
					     enum description_part part)
{
	return cursor_over(description->bytes + description->parts[part].start,
			   description->parts[part].size);
}

/* The bytes of a part up to any zero. Free it. */
char *description_text(const struct description *description, enum description_part part);

/* A function whose namesakes in its file are told apart by their first lines. */
struct script_function *description_function(const struct description *description,
					     const char *name, const char *file);
