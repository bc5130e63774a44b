/* A frame that a runtime has described: which function it is, at which line, and in which tier. */
#pragma once

#include "api/language.h"

#include <stdbool.h>
#include <stdint.h>

struct script_function {
	uint64_t hash;     /* of the strings */
	const char *name;  /* qualified, as its language spells it */
	const char *file;  /* "" if it is unknown */
	const char *place; /* what tells it from namesakes in that file, such as "120:3"; or "" */
};

/* The strings are copied. Release it with free(). */
struct script_function *script_function_create_at(const char *name, const char *file,
						  const char *place);

static inline struct script_function *script_function_create(const char *name, const char *file)
{
	return script_function_create_at(name, file, "");
}

enum script_flags {
	SCRIPT_INLINED = 1, /* into the next frame outwards */
	SCRIPT_ADDED = 2,   /* it stands outside the frame of the interpreter that runs it */
	SCRIPT_STUB = 4,    /* the runtime's own generated code, and no function of the program */
};

struct script_frame {
	const struct script_function *function; /* NULL if it cannot be proven */
	uint32_t line;                          /* 0 if it is unknown */
	uint8_t tier;
	uint8_t flags;
};
