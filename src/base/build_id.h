/* A build id is the hash by which the linker identifies one build of a program. */
#pragma once

#include "base/mem.h"

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_BUILD_ID = 64,
	MAX_RECORDED_BUILD_ID = 20, /* all that perf's records have room for */
};

struct build_id {
	uint8_t size; /* 0 for none */
	uint8_t bytes[MAX_BUILD_ID];
};

/* Returns an empty id if `size` is above MAX_BUILD_ID. */
struct build_id build_id_of(const void *bytes, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* As a recording has it: a long one is cut short. */
struct build_id build_id_as_recorded(const struct build_id *id);
/* Whether `id` is the one that is wanted, which may have been cut short in that way. */
bool build_id_matches(const struct build_id *id, const struct build_id *wanted);

/* In lower-case hexadecimal. */
struct build_id_text {
	char text[2 * MAX_BUILD_ID + 1];
};
struct build_id_text build_id_format(const struct build_id *id);

/* "DIRECTORY/.build-id/ab/cdef", and the ending. Free it. */
char *build_id_path(const char *directory, const struct build_id *id, const char *ending);
