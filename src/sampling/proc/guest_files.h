/* Where the kernels of KVM guests are described. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

/* Each may be NULL. */
struct guest_files {
	char *mount; /* has each guest's root directory, named by its VMM's pid */
	const char *kallsyms, *modules; /* for a guest that has none there */
};

/* A guest's /proc/kallsyms and /proc/modules, or NULL. No link leads out of its root. */
FILE *guest_open_kallsyms(const struct guest_files *files, pid_t vmm);
FILE *guest_open_modules(const struct guest_files *files, pid_t vmm);
