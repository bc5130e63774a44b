/* The kernel's functions, from a file in the form of /proc/kallsyms. */
#pragma once

#include "symbol/symtab.h"

enum kallsyms_outcome {
	KALLSYMS_READ,
	KALLSYMS_HIDDEN, /* every address was zero */
	KALLSYMS_MISSING,
};

/* A module's function is named "function\t[module]". */
enum kallsyms_outcome kallsyms_read(struct symtab *table, const char *path);
