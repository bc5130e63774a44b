#include "os/write_whole.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Returns how many bytes were written, or -1. */
static ssize_t write_some(int fd, const char *bytes, size_t size)
{
	for (;;) {
		ssize_t written = write(fd, bytes, size);

		if (written >= 0 || (errno != EAGAIN && errno != EINTR))
			return written;
		poll(&(struct pollfd){ fd, POLLOUT }, 1, -1);
	}
}

/* NFS tells of a full disk or a quota only when a descriptor is closed. */
static int flush(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	return copy < 0 || close(copy) == 0 ? 0 : errno;
}

/* A file that is longer than we have made it holds someone else's bytes too, and is left alone. */
static void take_back(int fd, off_t start, size_t size)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > start &&
	    status.st_size <= start + (off_t)size && ftruncate(fd, start) == 0)
		lseek(fd, start, SEEK_SET);
}

int write_whole(int fd, const char *bytes, size_t size, _Atomic uint64_t *progress_at)
{
	bool is_file = lseek(fd, 0, SEEK_CUR) >= 0;
	/* Small writes let a slow reader be told from one that has stopped. */
	size_t most = is_file ? 64 * KIB : PIPE_BUF, done = 0;
	off_t start = 0;
	int problem = 0;

	while (done < size) {
		ssize_t written = write_some(fd, bytes + done, MIN(size - done, most));

		if (written < 0) {
			problem = errno;
			break;
		}
		/* With O_APPEND, the position is known only after a write. */
		if (is_file && !done)
			start = lseek(fd, 0, SEEK_CUR) - written;
		done += (size_t)written;
		if (progress_at)
			*progress_at = clock_now();
	}
	if (is_file && !problem)
		problem = flush(fd);
	if (is_file && problem && done)
		take_back(fd, start, done);
	return problem;
}
