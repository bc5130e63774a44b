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

/* The runtime that names its functions like this one, or else the unknown one. */
const struct runtime *runtime_of_function(const char *name);
