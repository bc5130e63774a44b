/* What roles.c knows about one runtime. */
#pragma once

#include "api/language.h"
#include "runtime/roles/role.h"
#include "runtime/runtime.h"

/*
 * A pattern is how a name starts; or, after a '*', any part of it. In a list of rules the first
 * that matches counts, and the last has no patterns and gives the role of all other names.
 */
struct role_rule {
	enum role role;
	const char *const *patterns;
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The patterns for the libraries that are often linked into an interpreter's file. */
extern const char *const bundled_libraries[];

struct role_table {
	const struct runtime *runtime;
	enum code_language language;
	const struct role_rule *native; /* for the functions of the file that defines it */

	/* The rest is optional. */

	const struct role_rule *files;     /* for the names of its other files */
	const struct role_rule *announced; /* for the names in its perf map */
	const char *const *source_folders;
};
