#include "push/bookmark.h"

#include "base/text.h"
#include "os/file.h"
#include "os/safe_open.h"
#include "os/write_whole.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <zlib.h>

enum {
	LONGEST_LINE = 128
};

/* The last word is a checksum, since a wrong digit would skip profiles or repeat them. */
static char *format_line(const struct bookmark *bookmark)
{
	auto_free char *words = xasprintf("%" PRIu64 " %" PRIu64 " %" PRIu64, bookmark->time,
					  bookmark->length, bookmark->settled);

	return xasprintf("%s %08lx\n", words, crc32_z(0, (const Bytef *)words, strlen(words)));
}

bool bookmark_read(const char *store, struct bookmark *bookmark)
{
	auto_free char *path = xasprintf("%s/pushed", store);
	auto_close int fd = open_regular(path);
	char line[LONGEST_LINE] = "", *at = line;

	if (fd < 0)
		return false;
	file_read_at(fd, line, sizeof line - 1, 0);
	bookmark->time = strtoull(at, &at, 10);
	bookmark->length = strtoull(at, &at, 10);
	bookmark->settled = strtoull(at, &at, 10);
	auto_free char *expected = format_line(bookmark);

	return text_equal(line, expected);
}

/* The recorder has the store to itself. With a fixed name, no crash leaves drafts to pile up. */
int bookmark_write(const char *store, const struct bookmark *bookmark)
{
	auto_free char *path = xasprintf("%s/pushed", store), *line = format_line(bookmark);
	auto_free char *draft = xasprintf("%s/.pushed", store);

	unlink(draft);
	auto_close int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int problem = fd < 0 ? errno : write_whole(fd, line, strlen(line), NULL);

	if (!problem && rename(draft, path) != 0)
		problem = errno;
	if (problem)
		unlink(draft);
	return problem;
}
