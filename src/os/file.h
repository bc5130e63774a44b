/* Helpers for reading files and directories, most with a printf path. Failures set errno. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

PRINTF_LIKE(1) FILE *file_open(const char *format, ...);

/* A nameless file to append to and read back: on disk if it can be, as it may grow without end. */
int file_open_scratch(void);

/* A stream that takes over the descriptor; NULL for -1. */
FILE *file_adopt(int fd);

/* The first MiB of a file, without its last newline, or NULL. Free it. */
PRINTF_LIKE(1) char *file_text(const char *format, ...);

/* Appends a directory's entries, in order, except those that start with a dot. */
PRINTF_LIKE(2) bool file_list(string_vec *names, const char *format, ...);

/* Appends the entries that are numbers. */
PRINTF_LIKE(2) bool file_list_numbers(int_vec *numbers, const char *format, ...);

/* Reads until `size` bytes have come or the file ends, and returns how many did. */
size_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/*
 * Reads only what is in memory already, on a local file system; at the file's position for -1.
 * Returns how many bytes that was. Whenever it is 0, only an ordinary read can tell why.
 */
size_t file_read_cached(int fd, void *bytes, size_t size, int64_t offset);

/* With a leading "~/" replaced, as a shell would. Free it. */
char *file_expand_home(const char *path);
