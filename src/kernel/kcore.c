#include "kernel/kcore.h"

#include "elf/elf_file.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <errno.h>

int kcore_read(const struct host *host, uint64_t address, void *bytes, size_t size)
{
	auto_free char *path = xasprintf("%s/kcore", host->proc);
	auto_close int fd = open_regular(path);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct elf_layout layout;
	uint64_t offset;

	if (fd < 0)
		return errno;
	if (!elf_file_open(&file, fd))
		return ENOEXEC;
	elf_layout_init(&layout, &file);
	bool read = elf_layout_offset(&layout, address, &offset) &&
		    file_read_at(fd, bytes, size, offset) == size;

	vec_free(&layout.segments);
	return read ? 0 : EFAULT;
}
