#include "base/mem.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

static void *checked(void *pointer)
{
	if (!pointer) {
		fputs("heattop: out of memory\n", stderr);
		abort();
	}
	return pointer;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ? count : 1, size));
}

void *xcopy(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : text);
}

void tune_allocator(void)
{
#ifdef M_TRIM_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, MIB / 2);
	mallopt(M_TRIM_THRESHOLD, 16 * MIB);
	mallopt(M_MXFAST, 0);
	mallopt(M_ARENA_MAX, 1); /* so what one thread has freed serves the others */
#endif
}

void release_free_memory(void)
{
#ifdef M_TRIM_THRESHOLD
	malloc_trim(0);
#endif
}

void *xcalloc_table(size_t count, size_t size)
{
	char *table = xcalloc(count, size);
	size_t bytes = count * size, page = (size_t)getpagesize();
	size_t into_page = (uintptr_t)table % page;

	if (bytes >= 4 * MIB)
		madvise(table - into_page, bytes + into_page, MADV_HUGEPAGE);
	/* A new page that is read before it is written faults twice, and interrupts other CPUs. */
	for (size_t at = page - into_page; at < bytes; at += page)
		((volatile char *)table)[at] = 0;
	return table;
}
