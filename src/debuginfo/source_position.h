/* Where an instruction came from: its source line, and the inlined calls that led there. */
#pragma once

#include "base/vec.h"

struct inlined_call {
	char *function; /* demangled */
	char *file;     /* of the call; or NULL */
	int line;
};

struct source_position {
	VEC(struct inlined_call) inlined; /* the outermost first */
	char *file;                       /* or NULL */
	int line;
};

void source_position_destroy(struct source_position *position);
