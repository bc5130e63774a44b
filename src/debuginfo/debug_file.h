/* Finding the separate debug files of an ELF file, and making sure that they are the right ones. */
#pragma once

#include "debuginfo/shared_link.h"
#include "debuginfo/skeleton.h"
#include "debuginfo/symbol_options.h"
#include "elf/elf_file.h"

struct debug_search {
	const struct symbol_options *options;
	int target_root;        /* or -1 */
	const char *path;       /* of the file, in that root */
	const char *member;     /* if that is an archive, the member that is meant; else NULL */
	const char *downloaded; /* a debug file from debuginfod, or NULL */
	bool in_perf_cache;     /* look there too */
	char *found;            /* the path of the match */
	char *refused;          /* the first that should have matched and did not */
};

/* Returns a descriptor, or -1. */
int debug_file_find(struct debug_search *search, const struct elf_file *file);

/*
 * The same for the dwz file that the DWARF in the file at `path` links to. `downloaded` is that
 * file from debuginfod, or NULL.
 */
int debug_file_find_shared(struct debug_search *search, const struct shared_link *link,
			   const char *path, const char *downloaded);

struct split_reader {
	/* Returns an errno: ESTALE if the file does not have the unit. */
	int (*read)(void *context, const struct elf_file *file);
	void *context;
};

/*
 * Offers the reader each package and .dwo file that may have the skeleton's unit, until it reads
 * one. `id` is the program's.
 */
bool debug_file_read_split(struct debug_search *search, const struct build_id *id,
			   const struct skeleton *skeleton, struct split_reader reader);

/* Closes the root, and frees `found` and `refused`. */
void debug_search_deinit(struct debug_search *search);
