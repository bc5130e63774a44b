/* The functions of CRuby. */
#include "runtime/roles/table.h"

extern const struct runtime ruby_runtime;

static const struct role_rule native[] = {
	{ ROLE_COLLECTOR, WORDS("gc_start", "gc_marks", "gc_sweep", "gc_continue", "gc_rest",
				"garbage_collect", "gc_compact") },
	{ ROLE_COMPILER, WORDS("rb_iseq_compile_node", "pm_iseq_compile_node", "pm_parse_process",
			       "ruby_yyparse", "yjit::", "zjit::", "rb_yjit_iseq_gen_entry") },
	{ ROLE_LIBRARY, bundled_libraries },
	{ ROLE_RUNTIME },
};

const struct role_table ruby_roles = { &ruby_runtime, LANGUAGE_RUBY, native };
