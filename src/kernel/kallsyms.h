/* The kernel's functions, from a file in the form of /proc/kallsyms. */
#pragma once

#include "elf/symtab.h"

#include <stdio.h>

enum kallsyms_outcome {
	KALLSYMS_READ,
	KALLSYMS_HIDDEN, /* every address was zero */
	KALLSYMS_MISSING,
};

/* A symbol that tells where the kernel was loaded. */
struct anchor {
	char name[32];
	uint64_t address; /* 0 if unknown */
};

/* All zeros asks for the kernel and its modules, as the file has them. */
struct kallsyms_request {
	const char *module;   /* only this one, in brackets */
	bool of_another_boot; /* whose modules were elsewhere */
	bool trampolines;     /* generated code that has a page to itself, too */
	/* A file of another boot is moved to it, less the modules. An unknown one is filled in. */
	struct anchor anchor;
};

/* A module's function is named "function\t[module]". The file may be NULL. */
enum kallsyms_outcome kallsyms_read(struct symtab *table, FILE *file,
				    struct kallsyms_request *request);
