/*
 * The part that a function plays in a process that has a language runtime: whether it is the
 * program's, the runtime's own, or the runtime's collector or compiler. Queries fold and label
 * frames by this (query/folding.h).
 *
 * A runtime's files are known by their symbols (runtimes.h), and its functions by their names.
 * Each runtime has a table of those names in this folder (table.h).
 */
#pragma once

#include "api/language.h"
#include "runtime/roles/role.h"
#include "runtime/runtime.h"

/* Of a function in a file. `name` is demangled, or NULL if the function has none. */
enum role role_of_native(const struct dso *dso, const char *name);

/* Of generated code that a perf map or a jitdump file has named. */
enum role role_of_announced(const struct runtime *runtime, const char *name);

enum code_language runtime_language(const struct runtime *runtime);

/* What the runtime calls a tier, or "" if it has no such tier. */
const char *runtime_tier_name(const struct runtime *runtime, enum tier tier);

/*
 * Where below a project's directory the source files with relative paths may be, besides the
 * directory itself. The list ends with NULL, or is NULL.
 */
const char *const *runtime_source_folders(const struct runtime *runtime);
