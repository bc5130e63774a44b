/* HotSpot's attach protocol, as far as having a JVM write its perf map. */
#pragma once

#include "base/error.h"
#include "os/host.h"

#include <stdatomic.h>

/* Blocks for some seconds at most. It sends the JVM a SIGQUIT if it is not listening yet. */
bool jvm_write_map(const struct host *host, pid_t pid, const atomic_bool *cancelled,
		   struct error *error);
