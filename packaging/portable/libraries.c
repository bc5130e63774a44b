/*
 * Keeps the portable heattop from loading the machine's libraries. They would bring in the
 * machine's C library, and a static glibc works only beside a shared one of its own version.
 */
#include "packaging/portable/wrap.h"

#include <dlfcn.h>
#include <nss.h>
#include <stddef.h>

#if !__GLIBC_PREREQ(2, 34)
#error "before glibc 2.34, even /etc/passwd is read by a library that has to be loaded"
#endif

DECLARE_WRAPPED(dlopen);

/* SQLite and libdw have calls of it. */
void *WRAPPER(dlopen)(const char *name, int flags)
{
	return NULL;
}

/* Each other service that /etc/nsswitch.conf may name is a library. */
__attribute__((constructor)) static void find_users_only_in_files(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}
