/*
 * Usage: from_archive ARCHIVE ENTRY...
 *
 * Runs libraries in place in an archive, in turns. Each is the next page that starts as an ELF file
 * does, and is entered at that offset. They must need no relocation. With -DAT_ONCE one map has the
 * whole archive, and else each library has its own, as a dynamic linker would make it.
 */
#include "work.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

enum {
	PAGE = 4096,
	LIBRARY_SIZE = 2 * PAGE,
	MOST = 4,
};

static off_t next_library(int fd, off_t at)
{
	char start[SELFMAG];

	do {
		if (pread(fd, start, sizeof start, at += PAGE) != sizeof start)
			exit(EXIT_FAILURE);
	} while (memcmp(start, ELFMAG, SELFMAG) != 0);
	return at;
}

static char *map_library(int fd, off_t at)
{
#ifdef AT_ONCE
	static char *whole;

	if (!whole)
		whole = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
			     0);
	return whole + at;
#else
	return mmap(NULL, LIBRARY_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, at);
#endif
}

int main(int count, char **arguments)
{
	void (*entries[MOST])(void) = { NULL };
	int fd = open(arguments[1], O_RDONLY);
	off_t at = 0;

	for (int i = 0; i < MOST && i + 2 < count; i++) {
		at = next_library(fd, at);
		entries[i] =
			(void (*)(void))(map_library(fd, at) + strtol(arguments[i + 2], NULL, 16));
	}
	announce();
	for (;;)
		for (int i = 0; i < MOST && entries[i]; i++)
			entries[i]();
}
