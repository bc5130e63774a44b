/* The list of runtimes. */
#pragma once

#include "runtime/runtime.h"

/* For a process of none of them. */
extern const struct runtime unknown_runtime;

/*
 * The runtime that a file belongs to, or else `best`; of two, the earlier in the list. It may
 * wait.
 */
const struct runtime *runtime_of_file(struct dso *dso, const struct file_user *user,
				      const struct runtime *best);

/* The symbols that give a runtime away, for a set's `sought`. */
const char *const *runtime_symbols(void);

/* The runtime that a file is known to define, or NULL. It does not wait. */
const struct runtime *runtime_defined_by(const struct dso *dso);

/* The runtime that names its functions like this one, or else the unknown one. */
const struct runtime *runtime_of_function(const char *name);

/* The one that has this `name`, or else the unknown one. */
const struct runtime *runtime_named(const char *name);

/* What dso_known_symbols() gives for a file that defines the runtime. */
uint32_t runtime_known_symbols(const struct runtime *runtime);
