/* The functions of CPython. */
#include "runtime/roles/table.h"

extern const struct runtime python_runtime;

static const struct role_rule native[] = {
	{ ROLE_COLLECTOR, WORDS("gc_collect", "_PyGC_Collect") },
	{ ROLE_COMPILER, WORDS("_PyAST_Compile", "_PyPegen_run_parser") },
	{ ROLE_LIBRARY, bundled_libraries },
	{ ROLE_RUNTIME },
};

const struct role_table python_roles = { &python_runtime, LANGUAGE_PYTHON, native };
