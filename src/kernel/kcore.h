/* The running kernel's memory, from /proc/kcore. */
#pragma once

#include "os/host.h"

/* Returns an errno. */
int kcore_read(const struct host *host, uint64_t address, void *bytes, size_t size);
