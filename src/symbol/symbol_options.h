/* Where names may come from. They do not change once sampling has begun. */
#pragma once

#include "base/vec.h"
#include "source/guest_files.h"

struct symbol_options {
	char *symfs; /* or NULL */
	string_vec debug_directories;
	const char *kallsyms; /* NULL for the running kernel's */
	const char *vmlinux;  /* NULL to look for it */
	struct guest_files guests;
	bool jvm_attach;
	bool variables; /* name data too */
};
