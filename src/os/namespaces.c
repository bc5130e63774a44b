#include "os/namespaces.h"

#include "base/clock.h"
#include "base/u64map.h"
#include "os/file.h"

#include <sys/stat.h>

static void find_members(struct namespaces *namespaces, const struct host *host)
{
	CLEANUP(int_vec_free) int_vec pids = { 0 };
	CLEANUP(u64map_deinit) struct u64map seen = { 0 };
	struct stat status;

	namespaces->members.count = 0;
	file_list_numbers(&pids, "%s", host->proc);
	/* The lowest pid comes first, and is likely the one that lives longest. */
	vec_foreach(pid, &pids) {
		auto_free char *path = xasprintf("%s/%d/ns/mnt", host->proc, *pid);

		if (stat(path, &status) == 0 && !u64map_get(&seen, status.st_ino)) {
			u64map_set(&seen, status.st_ino, 1);
			vec_push(&namespaces->members, *pid);
		}
	}
	namespaces->listed_at = clock_now();
}

void namespaces_list(struct namespaces *namespaces, const struct host *host, int_vec *members)
{
	pthread_mutex_lock(&namespaces->mutex);
	if (!namespaces->listed_at || clock_now() >= namespaces->listed_at + SECOND)
		find_members(namespaces, host);
	vec_foreach(pid, &namespaces->members)
		vec_push(members, *pid);
	pthread_mutex_unlock(&namespaces->mutex);
}
