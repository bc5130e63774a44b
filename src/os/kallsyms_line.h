/* One line of a file in the form of /proc/kallsyms. */
#pragma once

#include "base/parse.h"
#include "base/text.h"

#include <stdio.h>

struct kallsyms_line {
	uint64_t address; /* 0 if it is hidden */
	char type;
	const char *name; /* a module's is "function\t[module]" */
	char text[1024];
};

/* Passes over malformed lines. Returns false at the end, and for no file. */
bool kallsyms_next_line(FILE *file, struct kallsyms_line *line);
