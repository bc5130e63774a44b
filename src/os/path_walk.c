#include "os/path_walk.h"

#include "base/text.h"
#include "base/vec.h"
#include "os/safe_open.h"
#include "os/statx.h"
#include "os/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum {
	MAX_LINKS = 40,
	MAX_DEPTH = 256,
	MAX_STALLED_WALKS = 8, /* on one file system, so that it cannot use up the workers */
};

/* Closes the entered directories below `depth`. So ".." never asks the file system. */
static void leave(int_vec *entered, size_t depth)
{
	while (entered->count > depth)
		close(entered->items[--entered->count]);
}

static void leave_all(int_vec *entered)
{
	leave(entered, 0);
	vec_free(entered);
}

/*
 * A path can cross a file system that hangs on its way to a file that is on another. So a job's
 * stall is blamed on the directory's, which AT_STATX_DONT_SYNC gives without asking its server.
 */
static int open_entry(int directory, const char *name, const char *path)
{
	struct statx status = { 0 };

	statx(directory, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status);
	uint64_t device = makedev(status.stx_dev_major, status.stx_dev_minor);
	int fd = -1, problem = EAGAIN;

	if (job_enter(resource_of(RESOURCE_FILE_SYSTEM, device), path) < MAX_STALLED_WALKS) {
		fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		problem = errno;
	}
	job_leave();
	errno = problem;
	return fd;
}

/* RESOLVE_IN_ROOT would do this, but needs Linux 5.6 and a seccomp policy that knows openat2. */
int resolve_in(int root, const char *path)
{
	CLEANUP(leave_all) int_vec entered = { 0 };
	auto_free char *text = xstrdup(path);
	char *rest = text, target[PATH_MAX];
	int links = 0;

	for (const char *name; (name = strsep(&rest, "/"));) {
		if (text_equal(name, "..") && entered.count)
			leave(&entered, entered.count - 1);
		if (!*name || text_equal(name, ".") || text_equal(name, ".."))
			continue;
		auto_close int fd =
			open_entry(entered.count ? vec_last(&entered) : root, name, path);

		if (fd < 0)
			return -1;
		ssize_t length = readlinkat(fd, "", target, sizeof target);

		if (entered.count == MAX_DEPTH || (length > 0 && ++links > MAX_LINKS)) {
			errno = ELOOP;
			return -1;
		}
		if (length <= 0) {
			vec_push(&entered, take_fd(&fd));
			continue;
		}
		if (target[0] == '/')
			leave(&entered, 0);
		rest = xasprintf("%.*s/%s", (int)length, target, rest ? rest : "");
		free(text);
		text = rest;
	}
	errno = EISDIR;
	return entered.count ? entered.items[--entered.count] : -1;
}

int open_regular_in(int root, const char *path)
{
	return reopen_if_regular(resolve_in(root, path));
}
