/* The parts that a function can play in a process that has a language runtime. */
#pragma once

#include <stdbool.h>

enum role {
	ROLE_NONE,    /* it has nothing to do with a runtime */
	ROLE_SCRIPT,  /* a function of the program that the runtime runs */
	ROLE_RUNTIME, /* the runtime's own code, which works for such a function */
	ROLE_LIBRARY, /* another library that is linked into the runtime's file */
	ROLE_EITHER,  /* it is one of those two, whichever called it */
	/* It runs one script function, and stands for that unless a reader has named it. */
	ROLE_INTERPRETER,
	ROLE_COMPILER,
	ROLE_COLLECTOR,
};

static inline bool role_is_work(enum role role)
{
	return role == ROLE_COMPILER || role == ROLE_COLLECTOR;
}
