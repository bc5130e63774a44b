/*
 * The functions of node 18 to 24. Its file may hold zlib, OpenSSL, libuv, ICU and more, so only
 * what is in the namespaces of V8 and node counts as the runtime's.
 */
#include "runtime/roles/table.h"

#define V8 "v8::internal::"

extern const struct runtime v8_runtime;

/* clang-format off */

/* The program calls these as it allocates and makes closures, though they are named as below. */
static const char *const routine[] = {
	V8 "ArrayBufferSweeper::Append", V8 "ArrayBufferSweeper::Detach",
	V8 "ArrayBufferSweeper::Increment", V8 "ArrayBufferSweeper::Decrement",
	V8 "Compiler::PostInstantiation", NULL
};

static const char *const collector[] = {
	V8 "Heap::CollectGarbage", V8 "Heap::CollectAll", V8 "Heap::PerformGarbageCollection",
	V8 "Heap::HandleGCRequest", V8 "Heap::FinalizeIncrementalMarking", V8 "Heap::Scavenge",
	V8 "Heap::MarkCompact", V8 "Heap::MinorMark", V8 "Scaveng", V8 "RootScavengeVisitor",
	V8 "IterateAndScavenge", V8 "MinorGCJob::Task", V8 "MarkCompactCollector", V8 "MinorMark",
	V8 "IncrementalMarking::", V8 "IncrementalMarkingJob::Task", V8 "ConcurrentMarking",
	V8 "MarkingVisitor", V8 "MainMarkingVisitor", V8 "YoungGeneration", V8 "Sweeper::",
	V8 "ArrayBufferSweeper::", V8 "Evacuat", V8 "FullEvacuator", V8 "PageEvacuationJob",
	V8 "PointersUpdating", V8 "RememberedSetUpdatingItem", V8 "MemoryAllocator::Unmapper::",
	V8 "MemoryReducer::", "*ParallelClearingJob", "cppgc::internal::Marker",
	"cppgc::internal::ConcurrentMark", "cppgc::internal::Sweeper", NULL
};

static const char *const compilers[] = {
	V8 "Compiler::", V8 "Runtime_Compile", V8 "BackgroundCompileTask",
	V8 "LazyCompileDispatcher",
	/* The parser and Ignition */
	V8 "parsing::", V8 "Parser", V8 "PreParser", V8 "Scanner::", V8 "UnoptimizedCompilationJob",
	V8 "interpreter::BytecodeGenerator", V8 "interpreter::BytecodeArrayBuilder",
	V8 "interpreter::BytecodeArrayWriter", V8 "interpreter::InterpreterCompilationJob",
	/* Sparkplug, Maglev and TurboFan */
	V8 "baseline::Baseline", V8 "baseline::ConcurrentBaseline", V8 "maglev::", V8 "compiler::",
	V8 "OptimizedCompilationJob", V8 "OptimizingCompile",
	/* Regular expressions and WebAssembly */
	V8 "RegExpImpl::Compile", V8 "RegExp::Compile", V8 "RegExpCompiler", V8 "RegExpParser",
	V8 "wasm::WasmCompilationUnit", V8 "wasm::ExecuteLiftoffCompilation",
	V8 "wasm::CompileLazy", NULL
};

/* clang-format on */

static const struct role_rule native[] = {
	{ ROLE_RUNTIME, routine },
	{ ROLE_COLLECTOR, collector },
	{ ROLE_COMPILER, compilers },
	{ ROLE_INTERPRETER, WORDS("Builtins_InterpreterEntryTrampoline") },
	{ ROLE_RUNTIME, WORDS("v8::", "node::", "Builtins_",
			      "cppgc::", "heap::base::", "unibrow::", "v8_inspector::", "napi_",
			      "v8impl::", "v8_internal_", "PushAllRegistersAndIterateStack",
			      "*thunk to v8::", "*thunk to node::") },
	{ ROLE_EITHER, WORDS("std::", "__gnu_cxx::", "absl::", "operator ", "*@plt") },
	{ ROLE_LIBRARY },
};

static const struct role_rule announced[] = {
	{ ROLE_INTERPRETER, WORDS("Builtin:InterpreterEntryTrampoline") },
	{ ROLE_RUNTIME, WORDS("Builtin:", "BytecodeHandler:", "Stub:") },
	{ ROLE_SCRIPT },
};

const struct role_table v8_roles = { &v8_runtime, LANGUAGE_JAVASCRIPT, native,
				     .announced = announced };
