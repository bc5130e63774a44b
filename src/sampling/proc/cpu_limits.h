/* Reads the kernel's files on CPU quotas and on steal time. They may block, so only jobs do. */
#pragma once

#include "os/host.h"

/* The hierarchy that has the CPU controller. */
struct cpu_hierarchy {
	char *mount; /* NULL if there is none; free it */
	bool is_v1;
};

struct cpu_hierarchy cpu_hierarchy_find(const struct host *host);

/* A process's path in it, or NULL. Free it. */
char *cpu_cgroup_of(const struct host *host, const struct cpu_hierarchy *hierarchy, pid_t pid);

struct cpu_quota {
	uint64_t quota, period; /* in nanoseconds, as is the next */
	uint64_t throttled;     /* so far, added up over the CPUs */
	uint64_t throttled_periods;
};

/* Fails if the cgroup has no quota of its own, or is gone. */
bool cpu_quota_read(const struct cpu_hierarchy *hierarchy, const char *path,
		    struct cpu_quota *quota);

/* Nanoseconds since the boot, added up over the CPUs. */
struct steal_time {
	uint64_t stolen;
	uint64_t wanted; /* that, and the time for which they ran */
};

bool steal_time_read(const struct host *host, struct steal_time *time);
