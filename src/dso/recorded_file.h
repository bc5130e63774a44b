/* Finding a file that a recording names, and no other that has its path. */
#pragma once

#include "debuginfo/symbol_options.h"
#include "dso/mapped_file.h"
#include "perfdata/origin.h"

/* Returns a descriptor, or -1 with errno. */
int recorded_file_open(const struct mapped_file *file, const struct origin *origin,
		       const struct symbol_options *options);
