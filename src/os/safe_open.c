#include "os/safe_open.h"

#include "base/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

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

int reopen_if_regular(int handle)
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
