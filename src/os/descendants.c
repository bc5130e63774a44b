#include "os/descendants.h"

#include "base/u64map.h"
#include "os/file.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

enum {
	MAX_GENERATIONS = 32768 /* ids that are reused during a walk could make a cycle */
};

static bool shows_our_pids(const struct host *host)
{
	auto_free char *link = xasprintf("%s/self", host->proc);
	char target[16] = "";

	return readlink(link, target, sizeof target - 1) > 0 &&
	       strtol(target, NULL, 10) == getpid();
}

static void add_if_living(const struct host *host, pid_t pid, process_vec *processes)
{
	struct task_status status;

	/* One that is reaped while its status is read shows 0 for its id. */
	if (procfs_status(host, pid, &status) && status.pid == pid &&
	    (!strchr("ZX", status.state) || status.threads > 1))
		vec_push(processes, status);
}

void processes_list(const struct host *host, process_vec *processes)
{
	CLEANUP(int_vec_free) int_vec pids = { 0 };

	if (shows_our_pids(host))
		file_list_numbers(&pids, "%s", host->proc);
	vec_foreach(pid, &pids)
		add_if_living(host, *pid, processes);
}

/* Appends the processes that are below those in the set `found`, and adds them to it. */
static void find_below(struct u64map *found, const process_vec *all, process_vec *descendants)
{
	size_t count_before;

	/* Ids wrap around, so a child may be listed before its parent. */
	do {
		count_before = descendants->count;
		vec_foreach(process, all) {
			if (!process->parent || !u64map_get(found, (uint64_t)process->parent) ||
			    u64map_get(found, (uint64_t)process->pid))
				continue;
			u64map_set(found, (uint64_t)process->pid, true);
			vec_push(descendants, *process);
		}
	} while (descendants->count > count_before);
}

void descendants_list(const struct host *host, pid_t root, process_vec *descendants)
{
	CLEANUP(process_vec_free) process_vec all = { 0 };
	CLEANUP(u64map_deinit) struct u64map found = { 0 };

	if (root <= 0)
		return;
	processes_list(host, &all);
	u64map_set(&found, (uint64_t)root, true);
	find_below(&found, &all, descendants);
}

void descendants_pick(const struct host *host, const int_vec *roots, const int_vec *candidates,
		      pid_t own, int_vec *descendants)
{
	CLEANUP(process_vec_free) process_vec living = { 0 }, below = { 0 };
	CLEANUP(u64map_deinit) struct u64map found = { 0 };

	vec_foreach(root, roots)
		u64map_set(&found, (uint64_t)*root, true);
	vec_foreach(pid, candidates)
		if (*pid != own && !u64map_get(&found, (uint64_t)*pid))
			add_if_living(host, *pid, &living);
	find_below(&found, &living, &below);
	vec_foreach(process, &below)
		vec_push(descendants, process->pid);
}

bool descends_from(const struct host *host, pid_t pid, pid_t ancestor)
{
	struct task_status status = { .parent = pid };

	if (ancestor <= 0 || !shows_our_pids(host))
		return false;
	for (int step = 0; status.parent != ancestor; step++)
		if (step == MAX_GENERATIONS || status.parent <= 0 ||
		    !procfs_status(host, status.parent, &status))
			return false;
	return true;
}

bool descendant_signal(pid_t root, pid_t pid, int signal)
{
	if (pid <= 1 || pid == root)
		return false;
	/* The descriptor stays with this process, even if its id is reused after the check. */
	auto_close int process = (int)syscall(SYS_pidfd_open, pid, 0);

	if ((process < 0 && errno == ESRCH) || !descends_from(&real_host, pid, root))
		return false;
	/* Kernels before 5.3 give no such descriptor. */
	return (process < 0 ? kill(pid, signal)
			    : syscall(SYS_pidfd_send_signal, process, signal, NULL, 0)) == 0;
}
