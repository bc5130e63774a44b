#include "report/output.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

bool output_fail(const char *path, int problem, struct error *error)
{
	if (!path)
		return fail(error, _("cannot write the report: %s"), strerror(problem));
	return fail(error, _("cannot write %s: %s"), path, strerror(problem));
}

int output_check(const char *path)
{
	auto_free char *copy = xstrdup(path);
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (exists && S_ISDIR(status.st_mode))
		return EISDIR;
	if (!exists && errno != ENOENT)
		return errno;
	return access(exists ? path : dirname(copy), W_OK) == 0 ? 0 : errno;
}

int output_to_descriptor(int fd, struct document *document)
{
	const struct buffer *text = &document->text;
	/* Small writes let a slow reader be told from one that has stopped. Files can seek. */
	size_t most = text->length > PIPE_BUF && lseek(fd, 0, SEEK_CUR) >= 0 ? 64 * KIB : PIPE_BUF;

	for (size_t done = 0; done < text->length;) {
		ssize_t written = write(fd, text->bytes + done, MIN(text->length - done, most));

		if (written >= 0) {
			done += (size_t)written;
			document->progress_at = clock_now();
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ fd, POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return errno;
		}
	}
	return 0;
}

/* Writes to the result of an open(), and closes it. */
static int fill(int fd, struct document *document)
{
	if (fd < 0)
		return errno;
	int problem = output_to_descriptor(fd, document);

	return close(fd) != 0 && !problem ? errno : problem;
}

/* Writes a new file and renames it to `path`. Returns false if no new file can be made there. */
static bool replace(const char *path, const struct stat *old, struct document *document,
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

int output_to_file(const char *path, enum write_mode mode, struct document *document)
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
	return problem;
}
