/*
 * Evidence of who wrote a perf map. Its name holds only a pid, so an earlier process, an earlier
 * program of the same process, or a namesake in another pid namespace may have written lines of it.
 * Each of these may block.
 */
#pragma once

#include "base/ranges.h"
#include "os/host.h"

#include <sys/stat.h>

enum map_hold {
	MAP_NOT_HELD,
	MAP_HELD,
	MAP_HELD_FROM_START, /* and the process has written as many bytes as it has */
};

/* Whether and how the process has the file open for writing. */
enum map_hold map_hold_of(const struct host *host, pid_t pid, const struct stat *map);

/*
 * A process in another pid namespace that has the same inner pid, finds the same file at `path`,
 * and may have written to it; or 0.
 */
pid_t map_find_namesake(const struct host *host, pid_t pid, pid_t inner_pid, const char *path,
			const struct stat *map);

/*
 * The addresses that the kernel chose at random for this very program, so that no other can have
 * announced code just where it has some. Empty if there are none.
 */
struct address_range map_own_addresses(const struct host *host, pid_t pid);
