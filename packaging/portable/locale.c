/*
 * The locale of the portable heattop. The machine may have no locales, or have them in another
 * glibc's format, and most character sets need a library to be loaded. So the locale is C, and if
 * the environment asks for UTF-8, its characters are those of the build machine's C.UTF-8.
 */
#include "base/mem.h"
#include "base/text.h"
#include "packaging/portable/wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdarg.h>
#include <sys/mman.h>

/* glibc takes a locale only from a file, which it opens with this. */
int __open_nocancel(const char *path, int flags, ...); /* NOLINT(bugprone-reserved-identifier) */

DECLARE_WRAPPED(__open_nocancel);
DECLARE_WRAPPED(setlocale);

__asm__(".pushsection .rodata\n"
	"ctype_start: .incbin \"" CTYPE_PATH "\"\n"
	"ctype_end:\n"
	".popsection");
extern const char ctype_start[], ctype_end[];

/* It is set only before there are threads. */
static bool is_loading;

static int open_ctype(void)
{
	auto_close int fd = memfd_create("LC_CTYPE", MFD_CLOEXEC);
	ssize_t size = ctype_end - ctype_start;

	return fd >= 0 && pwrite(fd, ctype_start, (size_t)size, 0) == size ? take_fd(&fd) : -1;
}

int WRAPPER(__open_nocancel)(const char *path, int flags, ...)
{
	va_list arguments;

	va_start(arguments, flags);
	mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);

	if (!is_loading)
		return REAL(__open_nocancel)(path, flags, mode);
	if (text_equal(basename(path), "LC_CTYPE"))
		return open_ctype();
	errno = ENOENT;
	return -1;
}

static bool environment_asks_for_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *name = getenv(variables[i]);

		if (name && *name)
			return strcasestr(name, "UTF-8") || strcasestr(name, "UTF8");
	}
	return false;
}

char *WRAPPER(setlocale)(int category, const char *name)
{
	if (!name || *name)
		return REAL(setlocale)(category, name);
	if (category != LC_CTYPE || !environment_asks_for_utf8())
		return REAL(setlocale)(category, "C");
	is_loading = true;
	char *chosen = REAL(setlocale)(LC_CTYPE, "C.UTF-8");

	is_loading = false;
	return chosen;
}
