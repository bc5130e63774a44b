/*
 * What /proc says about one task. Every call fails quietly for a task that has gone.
 *
 * A task's status, name, root and list of threads can always be read. Its stat, maps, cmdline,
 * environ and mem files need locks that the task may hold for ever, so only jobs read those.
 */
#pragma once

#include "os/host.h"

#include <stdint.h>

enum {
	COMM_SIZE = 16
};

struct task_status {
	pid_t pid, parent;
	pid_t inner_pid; /* of its process, in its own pid namespace */
	uid_t uid, effective_uid;
	gid_t effective_gid;
	char state; /* R, S, D, Z, ... */
	int threads;
	uint64_t voluntary_switches;              /* how often it has gone to sleep */
	uint64_t caught_signals, ignored_signals; /* bit 0 is signal 1 */
	uint64_t capabilities;
	bool seccomp;
};

bool procfs_status(const struct host *host, pid_t tid, struct task_status *status);
bool procfs_comm(const struct host *host, pid_t tid, char comm[COMM_SIZE]);

/* Whether any thread of the process is alive. */
bool procfs_process_lives(const struct host *host, pid_t pid);

/* Whether the task exists, but /proc is mounted so that it does not show it to us. */
bool procfs_hides(const struct host *host, pid_t tid);

/* When the task started, in nanoseconds since boot but at least 1; or 0. No clock step moves it. */
uint64_t procfs_start_time(const struct host *host, pid_t tid);

struct process_times {
	char name[COMM_SIZE];
	pid_t parent;
	uint64_t started;  /* as from procfs_start_time() */
	uint64_t cpu_time; /* of all its threads, and of the children that it has reaped */
};

bool procfs_process_times(const struct host *host, pid_t pid, struct process_times *times);

uint64_t procfs_heap_start(const struct host *host, pid_t tid);

/* Where the task's latest exec put its program. They are 0 if the task may not be traced. */
struct program_addresses {
	uint64_t code_start, code_end, stack_start;
};

struct program_addresses procfs_program_addresses(const struct host *host, pid_t tid);

/* The kernel's PF_ flags of the task; 0 if unknown. */
uint64_t procfs_task_flags(const struct host *host, pid_t tid);

/* Whether there can be tasks that have no id in our pid namespace. */
bool procfs_is_nested(const struct host *host);

/* Its path in the v1 hierarchy with that controller or, for NULL, in v2; or NULL. Free it. */
char *procfs_cgroup(const struct host *host, pid_t pid, const char *controller);

/* The task's root directory, as from open_root(). */
int procfs_open_root(const struct host *host, pid_t tid);

/* A variable of the environment that the task's program started with, or NULL. Free it. */
char *procfs_variable(const struct host *host, pid_t tid, const char *name);

/* Returns how many bytes could be read. It does not stop the task. */
size_t procfs_read_memory(const struct host *host, pid_t tid, uint64_t address, void *bytes,
			  size_t size);

struct maps_line {
	uint64_t start, end, offset, device, inode;
	bool readable, executable, shared;
	const char *path; /* within the line; "" for anonymous memory */
};

/* Parses, and changes, one line of a maps file. */
bool procfs_parse_maps_line(char *line, struct maps_line *map);
