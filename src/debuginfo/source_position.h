/* Where an instruction came from: its source line, and the inlined calls that led there. */
#pragma once

#include "base/vec.h"

struct inlined_call {
	char *function; /* demangled */
	char *file;     /* of the call; or NULL */
	int line;
	/* What would tell the function from a namesake. Each may be NULL. */
	char *signature; /* as demangle_fully() gives it */
	char *place;     /* of its definition, as "file:line" */
};

struct source_position {
	VEC(struct inlined_call) inlined; /* the outermost first */
	char *file;                       /* or NULL */
	int line;
	char *callee; /* at the last byte of a call, the signature or name of its function; or NULL
		       */
};

void source_position_destroy(struct source_position *position);
