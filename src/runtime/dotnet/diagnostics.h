/* .NET's diagnostics protocol, as far as having a process write its perf map. */
#pragma once

#include "base/error.h"
#include "os/host.h"

#include <stdatomic.h>

/*
 * Has the process list the methods that it has compiled, and from then on each new one. It blocks
 * for some seconds at most.
 */
bool dotnet_enable_map(const struct host *host, pid_t pid, const atomic_bool *cancelled,
		       struct error *error);

/* Where in its root the process writes its map, or NULL for /tmp. It may block. Free it. */
char *dotnet_map_directory(const struct host *host, pid_t pid);

/* Whether a reply says that the request was carried out. */
bool dotnet_judge_reply(const void *reply, size_t size, struct error *error);
