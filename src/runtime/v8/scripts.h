/* What the reader keeps of a script: its file, and where its lines start. */
#pragma once

#include "runtime/v8/objects.h"

struct v8_script {
	char *file;           /* "" if it has no name */
	uint32_t source_hash; /* of its start and its length */
	int32_t first_line;
	VEC(uint32_t) line_starts; /* empty if the source could not be read */
};

/* Both count from 1. They are 0 if they are unknown. */
struct v8_place {
	uint32_t line, column;
};

/* NULL if it cannot be read. */
struct v8_script *v8_script_read(struct v8_objects *objects, uint64_t object);
void v8_script_destroy(struct v8_script *script);
size_t v8_script_bytes(const struct v8_script *script);

/*
 * `position` counts characters. `hint` is any index of a line, and becomes that of the line found;
 * it makes the search for a position nearby short.
 */
struct v8_place v8_script_place(const struct v8_script *script, int64_t position, size_t *hint);
