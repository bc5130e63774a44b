/* The options that say where to look for names. They do not change once sampling has begun. */
#pragma once

#include "base/vec.h"
#include "sampling/proc/guest_files.h"

struct symbol_options {
	char *symfs; /* or NULL */
	string_vec debug_directories;
	const char *kallsyms; /* NULL for the running kernel's */
	const char *vmlinux;  /* NULL to look for it */
	bool ignore_vmlinux;
	struct guest_files guests;
	char *source_prefix;    /* or NULL */
	size_t stripped_levels; /* of a source path, before the prefix is added */
	bool jvm_attach, dotnet_attach;
	bool no_runtimes; /* read no runtime's memory */
	bool variables;   /* name data too */
};
