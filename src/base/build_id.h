/* A build id is the hash by which the linker identifies one build of a program. */
#pragma once

#include "base/mem.h"

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_BUILD_ID = 20
};

struct build_id {
	uint8_t size; /* 0 for none */
	uint8_t bytes[MAX_BUILD_ID];
};

/* Returns an empty id if `size` is above MAX_BUILD_ID. */
struct build_id build_id_of(const void *bytes, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* In lower-case hexadecimal. */
struct build_id_text {
	char text[2 * MAX_BUILD_ID + 1];
};
struct build_id_text build_id_format(const struct build_id *id);

/* "DIRECTORY/.build-id/ab/cdef", and the ending. Free it. */
char *build_id_path(const char *directory, const struct build_id *id, const char *ending);
