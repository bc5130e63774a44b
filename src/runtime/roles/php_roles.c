/* The functions of PHP. */
#include "runtime/roles/table.h"

extern const struct runtime php_runtime;

static const struct role_rule native[] = {
	{ ROLE_COLLECTOR, WORDS("zend_gc_collect_cycles") },
	{ ROLE_COMPILER, WORDS("compile_file", "compile_string") },
	{ ROLE_LIBRARY, bundled_libraries },
	{ ROLE_RUNTIME },
};

static const struct role_rule files[] = {
	{ ROLE_RUNTIME, WORDS("opcache.so") },
	{ ROLE_NONE },
};

const struct role_table php_roles = { &php_runtime, LANGUAGE_PHP, native, files };
