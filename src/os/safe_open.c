#include "os/safe_open.h"

#include "base/text.h"
#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

enum {
	MAX_LINKS = 40,
	MAX_DEPTH = 256
};

static int reopen(int fd, int flags)
{
	char path[32];

	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	return open(path, flags | O_CLOEXEC);
}

int open_handle(int fd)
{
	return reopen(fd, O_PATH);
}

/* O_NONBLOCK: a lease on the file would otherwise hold us for most of a minute. */
int open_by_handle(int handle)
{
	return reopen(handle, O_RDONLY | O_NONBLOCK);
}

/* Turns an O_PATH descriptor, which it closes, into one for reading. */
static int reopen_if_regular(int handle)
{
	auto_close int owned = handle;
	struct stat status;

	if (owned < 0 || fstat(owned, &status) != 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = EINVAL;
		return -1;
	}
	return open_by_handle(owned);
}

int open_regular(const char *path)
{
	return reopen_if_regular(open(path, O_PATH | O_CLOEXEC));
}

int open_root(const char *path)
{
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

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
		auto_close int fd = openat(entered.count ? vec_last(&entered) : root, name,
					   O_PATH | O_NOFOLLOW | O_CLOEXEC);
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
