/* Where names may come from. They do not change once sampling has begun. */
#pragma once

#include "base/vec.h"

struct symbol_options {
	char *symfs; /* or NULL */
	string_vec debug_directories;
	const char *kallsyms; /* NULL for the running kernel's */
	bool jvm_attach;
};
