/* Finding a file that a recording names, and no other that has its path. */
#pragma once

#include "source/origin.h"
#include "symbol/mapped_file.h"
#include "symbol/symbol_options.h"

/* Returns a descriptor, or -1 with errno. */
int recorded_file_open(const struct mapped_file *file, const struct origin *origin,
		       const struct symbol_options *options);

/* Where perf's cache in ~/.debug has that part of a build, such as "/elf"; or NULL. Free it. */
char *perf_cache_path(const struct build_id *id, const char *part);
