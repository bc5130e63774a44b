/*
 * Allocation and scope-bound cleanup. Allocation never returns NULL: it aborts instead.
 *
 * This folder has the general tools that all others use, and knows nothing of profiling. The
 * containers are vec.h, u64map.h, buffer.h, arena.h, and interner.h and strpool.h, which are built
 * on hash.h. cursor.h reads untrusted binary input, parse.h reads what people type, and text.h
 * makes untrusted text safe to show. error.h, log.h and i18n.h are for messages, and clock.h and
 * wall_clock.h for time.
 */
#pragma once

#include <dirent.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

__attribute__((returns_nonnull)) void *xmalloc(size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) void *xcopy(const void *bytes, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *xasprintf(const char *format, ...);

enum {
	CACHE_LINE = 64
};

/* Call this at start-up. It keeps freed memory for reuse, which saves page faults. */
void tune_allocator(void);

/* Gives that memory back to the system. */
void release_free_memory(void);

/* As xcalloc(), for a table whose slots will be searched at random. */
void *xcalloc_table(size_t count, size_t size);

/* Closes *fd unless it is negative, and leaves -1 in its place. */
static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Takes a descriptor out of an auto_close variable. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void cleanup_memory(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

static inline void cleanup_directory(DIR **directory)
{
	if (*directory)
		closedir(*directory);
}

#define CLEANUP(function) __attribute__((cleanup(function)))
#define auto_free CLEANUP(cleanup_memory)
#define auto_close CLEANUP(close_fd)
#define auto_fclose CLEANUP(cleanup_file)
#define auto_closedir CLEANUP(cleanup_directory)

/* The empty statement keeps gcc from dropping a function or a loop that only prefetches. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}
