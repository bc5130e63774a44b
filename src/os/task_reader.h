/*
 * Reads those /proc files of a task that can block, each in a job that the caller waits for. If the
 * task is stuck, the result is the same as if it had exited.
 */
#pragma once

#include "os/procfs.h"
#include "os/workers.h"

/* The resource and the subject of any job that needs a process's locks. */
static inline uint64_t task_resource(pid_t pid)
{
	return resource_of(RESOURCE_PROCESS, (uint64_t)pid);
}

struct task_subject {
	char path[64];
};

struct task_subject task_subject(const struct host *host, pid_t pid, const char *file);

bool task_read_memory(struct workers *workers, const struct host *host, pid_t pid, pid_t tid,
		      uint64_t address, void *bytes, size_t size);

/* 0 if unknown. */
uint64_t task_heap_start(struct workers *workers, const struct host *host, pid_t pid, pid_t tid);

/* Where its last exec put things. Each is 0 if there is none, or if it is unknown. */
struct load_addresses {
	uint64_t entry;  /* the program's first instruction */
	uint64_t linker; /* the start of the dynamic linker */
	uint64_t vdso;
};

struct load_addresses task_load_addresses(struct workers *workers, const struct host *host,
					  pid_t pid, pid_t tid);
/* The same for a caller that is a job itself. */
struct load_addresses read_load_addresses(const struct host *host, pid_t tid);

/* The first word of its command line, or NULL. Free it. */
char *task_program(struct workers *workers, const struct host *host, pid_t pid);

/*
 * Its first 4 KiB, with spaces between the words; NULL if it has none. Free it. *started tells
 * whose it is: it becomes procfs_start_time() just after the reading. That takes longer than the
 * reading, so it is left as it is if the line is still `known`, which may be NULL.
 */
char *task_command_line(struct workers *workers, const struct host *host, pid_t pid,
			const char *known, uint64_t *started);

/* Who runs a process, and where it comes from. */
struct task_origin {
	uint64_t started; /* as above */
	uid_t uid;        /* the effective one */
	pid_t parent;     /* 0 if there is none in our pid namespace */
	char parent_name[COMM_SIZE];
	char cgroup[512]; /* the path that has its unit or container; "" if none does */
};

bool task_read_origin(struct workers *workers, const struct host *host, pid_t pid,
		      struct task_origin *origin);
