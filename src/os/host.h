/*
 * The machine that heattop runs on. It is a parameter, so that tests can present another.
 *
 * This folder wraps the operating system. procfs.h reads /proc, and task_reader.h reads those of
 * its files that can block. file.h reads trusted files, and safe_open.h opens those of other users,
 * with user.h for their rights and namespaces.h for their mounts. workers.h runs jobs that may
 * block, in the child processes of isolation.h. signals.h starts threads, turn_lock.h is the
 * model's lock, and log_file.h writes the log.
 */
#pragma once

#include "base/vec.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

struct host {
	const char *proc, *sys;
	/* As perf_event_open(2), without a group. */
	int (*open_event)(struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);
	/* Nanoseconds since the epoch; NULL for the system's clock. */
	uint64_t (*wall_time)(void);
	/* Far cheaper than a look into /proc. NULL if only that can tell. */
	bool (*has_ended)(pid_t pid);
};

extern const struct host real_host;

uint64_t host_wall_time(const struct host *host);
/* Returns the wall time of the boot, according to the clock's present setting. */
uint64_t host_boot_time(const struct host *host);

/* A value of /proc/sys/kernel, or `otherwise`. */
long host_sysctl(const struct host *host, const char *name, long otherwise);

/*
 * A number that changes whenever a module or a CPU has come or gone, and at other times too.
 * *fd starts as -1 and is kept between calls; close it.
 */
uint64_t host_device_changes(const struct host *host, int *fd);

/* Appends the online CPUs, in order. */
void host_online_cpus(const struct host *host, int_vec *cpus);

/* Where a file system of that type is mounted, with `option` if one is given; or NULL. Free it. */
char *host_find_mount(const struct host *host, const char *type, const char *option);

enum {
	MAX_CPUS = 8192
};
