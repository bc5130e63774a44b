/* Where the recorder keeps its store, for how long, and for whom. */
#pragma once

#include "base/clock.h"
#include "base/mem.h"

#include <stdbool.h>
#include <sys/types.h>

#define DEFAULT_STORE "/var/lib/heattop"
#define DEFAULT_KEEP (14 * DAY)
#define DEFAULT_KEEP_SIZE (UINT64_C(1024) * MIB)
#define LEAST_KEEP_SIZE (512 * KIB)

struct store_settings {
	const char *path;
	uint64_t keep, keep_size;
	bool has_group; /* whose members may read it */
	gid_t group;
};
