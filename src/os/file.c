#include "os/file.h"

#include "base/buffer.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define FORMAT_PATH(path, format)                                 \
	do {                                                      \
		va_list arguments;                                \
		va_start(arguments, format);                      \
		vsnprintf(path, sizeof(path), format, arguments); \
		va_end(arguments);                                \
	} while (0)

FILE *file_open(const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	return fopen(path, "re");
}

char *file_text(const char *format, ...)
{
	auto_buffer struct buffer text = { 0 };
	char path[PATH_MAX], block[4096];
	ssize_t size = 0;

	FORMAT_PATH(path, format);
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;
	while (text.length < MIB && (size = read(fd, block, sizeof block)) > 0)
		buffer_append(&text, block, (size_t)size);
	if (size < 0)
		return NULL;
	if (text.length && text.bytes[text.length - 1] == '\n')
		buffer_truncate(&text, text.length - 1);
	return buffer_take(&text);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

bool file_list(string_vec *names, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	auto_closedir DIR *directory = opendir(path);

	for (struct dirent *entry; directory && (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			vec_push(names, xstrdup(entry->d_name));
	vec_sort(names, compare_names);
	return directory;
}

bool file_list_numbers(int_vec *numbers, const char *format, ...)
{
	char path[PATH_MAX], *end;

	FORMAT_PATH(path, format);
	auto_closedir DIR *directory = opendir(path);

	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		long number = strtol(entry->d_name, &end, 10);

		if (!*end && number >= 0 && number <= INT_MAX)
			vec_push(numbers, (int)number);
	}
	return directory;
}

size_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));

		if (got > 0)
			done += (size_t)got;
		else if (got == 0 || errno != EINTR)
			break;
	}
	return done;
}

size_t file_read_cached(int fd, void *bytes, size_t size, int64_t offset)
{
	/* musl has preadv2() only since 1.2.5. A 64-bit kernel ignores the offset's upper word. */
	ssize_t got = syscall(SYS_preadv2, fd, &(struct iovec){ bytes, size }, 1L, (long)offset,
			      (long)(offset >> 32), RWF_NOWAIT);

	return got > 0 ? (size_t)got : 0;
}

FILE *file_adopt(int fd)
{
	FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;

	if (!file)
		close_fd(&fd);
	return file;
}

int file_open_scratch(void)
{
	const char *directory = getenv("TMPDIR");
	int fd = open(directory ? directory : "/tmp", O_TMPFILE | O_RDWR | O_APPEND | O_CLOEXEC,
		      0600);

	return fd >= 0 ? fd : memfd_create("scratch", MFD_CLOEXEC);
}

char *file_expand_home(const char *path)
{
	const char *home = getenv("HOME");

	return home && text_after(path, "~/") ? xasprintf("%s%s", home, path + 1) : xstrdup(path);
}
