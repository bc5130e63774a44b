#include "sampling/proc/guest_files.h"

#include "os/file.h"
#include "os/path_walk.h"
#include "os/safe_open.h"

static FILE *open_in_guest(const char *mount, pid_t vmm, const char *path, const char *otherwise)
{
	auto_free char *directory = mount ? xasprintf("%s/%d", mount, vmm) : NULL;
	auto_close int root = directory ? open_root(directory) : -1;

	if (root >= 0)
		return file_adopt(open_regular_in(root, path));
	return otherwise ? file_adopt(open_regular(otherwise)) : NULL;
}

FILE *guest_open_kallsyms(const struct guest_files *files, pid_t vmm)
{
	return open_in_guest(files->mount, vmm, "/proc/kallsyms", files->kallsyms);
}

FILE *guest_open_modules(const struct guest_files *files, pid_t vmm)
{
	return open_in_guest(files->mount, vmm, "/proc/modules", files->modules);
}
