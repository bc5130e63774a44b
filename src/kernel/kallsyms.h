/*
 * The kernel's functions, from a file in the form of /proc/kallsyms.
 *
 * This folder reads the files that describe a kernel. kallsyms gives names, vmlinux.h finds the
 * build's ELF file for its sizes and DWARF, and kcore.h reads the running code. dso/kernel uses
 * them from jobs.
 */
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
	bool of_another_boot; /* so its modules' addresses are useless */
	bool trampolines;     /* generated code that has a page to itself, too */
	/*
	 * The symbols of another boot are shifted to match this anchor, and their modules dropped.
	 * If its address is unknown, it is filled in from the file.
	 */
	struct anchor anchor;
};

/* A module's function is named "function\t[module]". The file may be NULL. */
enum kallsyms_outcome kallsyms_read(struct symtab *table, FILE *file,
				    struct kallsyms_request *request);
