/*
 * The functions of CoreCLR. Its files are shipped without names, so the built-in collector is
 * recognised only where a debug file gives them. The compiler is a file of its own.
 */
#include "runtime/roles/table.h"

extern const struct runtime dotnet_runtime;

/* clang-format off */

/* The workstation's and the server's collector have the same functions. */
static const char *const collector[] = {
	"*GCHeap::GarbageCollect", "*gc_heap::garbage_collect", "*gc_heap::gc1", "*gc_heap::mark",
	"*gc_heap::background_", "*gc_heap::plan_", "*gc_heap::relocate_", "*gc_heap::compact_",
	"*gc_heap::sweep_", NULL
};

/* clang-format on */

static const struct role_rule native[] = {
	{ ROLE_COLLECTOR, collector },
	{ ROLE_COMPILER, WORDS("MethodDesc::JitCompileCode", "UnsafeJitFunction",
			       "CILJit::", "Compiler::", "CodeGen::", "LinearScan::") },
	{ ROLE_RUNTIME },
};

/* A separate collector's file allocates too, and has no names to tell that from collecting. */
static const struct role_rule files[] = {
	{ ROLE_COMPILER, WORDS("libclrjit.so") },
	{ ROLE_RUNTIME, WORDS("libclrgc.so", "libclrgcexp.so") },
	{ ROLE_NONE },
};

static const struct role_rule announced[] = {
	{ ROLE_RUNTIME, WORDS("stub<") },
	{ ROLE_SCRIPT },
};

const struct role_table dotnet_roles = { &dotnet_runtime, LANGUAGE_DOTNET, native, files,
					 announced };
