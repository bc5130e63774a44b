#include "report/output.h"

#include "base/i18n.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

enum {
	PATIENCE_MS = 2000
};

static bool cannot_write(const char *path, int problem, struct error *error)
{
	return fail(error, _("cannot write %s: %s"), path, strerror(problem));
}

bool output_check(const char *path, struct error *error)
{
	auto_free char *copy = xstrdup(path);
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (exists && S_ISDIR(status.st_mode))
		return cannot_write(path, EISDIR, error);
	if (!exists && errno != ENOENT)
		return cannot_write(path, errno, error);
	return access(exists ? path : dirname(copy), W_OK) == 0 || cannot_write(path, errno, error);
}

int output_to_descriptor(int fd, const struct buffer *document, int interrupt)
{
	for (size_t done = 0; done < document->length;) {
		struct pollfd waits[] = { { fd, POLLOUT }, { interrupt, POLLIN } };

		if (poll(waits, COUNT_OF(waits), -1) > 0 && !waits[0].revents &&
		    poll(waits, 1, PATIENCE_MS) == 0)
			return EINTR;
		/* No more than a writable pipe is sure to take without blocking. */
		ssize_t written =
			write(fd, document->bytes + done, MIN(document->length - done, PIPE_BUF));

		if (written < 0 && errno != EAGAIN && errno != EINTR)
			return errno;
		done += (size_t)MAX(written, 0);
	}
	return 0;
}

/* Takes `fd`, and returns an errno. */
static int fill(int fd, const struct buffer *document)
{
	if (fd < 0)
		return errno;
	int problem = output_to_descriptor(fd, document, -1);

	return close(fd) != 0 && !problem ? errno : problem;
}

/* Returns false if no file can be made beside it. */
static bool replace(const char *path, const struct stat *old, const struct buffer *document,
		    int *problem)
{
	auto_free char *temporary = xasprintf("%s.%d.new", path, getpid());
	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		      old ? old->st_mode & 0777 : 0666);

	if (fd < 0)
		return false;
	*problem = fill(fd, document);
	if (!*problem && rename(temporary, path) != 0)
		*problem = errno;
	if (*problem)
		unlink(temporary);
	return true;
}

bool output_to_file(const char *path, enum write_mode mode, const struct buffer *document,
		    struct error *error)
{
	static const int flags[] = {
		[WRITE_REPLACE] = O_TRUNC, [WRITE_APPEND] = O_APPEND, [WRITE_NEW] = O_EXCL
	};
	struct stat old;
	bool exists = lstat(path, &old) == 0;
	int problem = 0;

	/* A link, a pipe or a device is written through. */
	if (mode != WRITE_REPLACE || (exists && !S_ISREG(old.st_mode)) ||
	    !replace(path, exists ? &old : NULL, document, &problem))
		problem = fill(open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags[mode], 0666),
			       document);
	return !problem || cannot_write(path, problem, error);
}
