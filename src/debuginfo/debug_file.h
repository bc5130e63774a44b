/* Finding the separate debug file of an ELF file, and making sure that it is the right one. */
#pragma once

#include "debuginfo/symbol_options.h"
#include "elf/elf_file.h"

struct debug_search {
	const struct symbol_options *options;
	int target_root;        /* or -1 */
	const char *path;       /* of the file, in that root */
	const char *downloaded; /* a debug file from debuginfod, or NULL */
	bool in_perf_cache;     /* look there too */
	char *found;            /* the path of the match */
	char *refused;          /* the first that should have matched and did not */
};

/* Returns a descriptor, or -1. */
int debug_file_find(struct debug_search *search, const struct elf_file *file);

/* The same for the dwz file that `debug`, which is at `path`, shares with others. */
int debug_file_find_shared(struct debug_search *search, const struct elf_file *debug,
			   const char *path);

/* Closes the root, and frees `found` and `refused`. */
void debug_search_deinit(struct debug_search *search);
