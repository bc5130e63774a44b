/* Numbers and lists as people type them, the same in every locale. Outer spaces are ignored. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

/* Reads hexadecimal digits, with or without 0x, and moves *text past them. */
bool scan_hex(const char **text, uint64_t *value);

/* Decimal, or hexadecimal after 0x. */
bool parse_unsigned(const char *text, uint64_t *value);

/* "0.5" or "0,5"; never negative. "1,000" is ambiguous and refused. */
bool parse_decimal(const char *text, double *value);

/* "2", "0.5", "250ms", "90s", "5m", "1h", "14d", in nanoseconds. */
bool parse_duration(const char *text, uint64_t *nanoseconds);

/* "4096", "64K", "1.5G", "64MiB", in bytes. */
bool parse_size(const char *text, uint64_t *bytes);

/* "997", "4k", "4kHz": a whole number, in powers of a thousand. */
bool parse_count(const char *text, uint64_t *count);

/* "0,2-3": appends the numbers, which must be below `limit`, leaving them sorted and unique. */
bool parse_ranges(const char *text, int limit, int_vec *numbers);

/* Appends the trimmed, non-empty pieces between any of the separators. */
void split_list(const char *text, const char *separators, string_vec *pieces);

/* The same at commas, except those within brackets, which belong to a C++ name. */
void split_names(const char *names, string_vec *pieces);

/* The length of an operator<< or a -> at that place in a name, whose < or > is no bracket; or 0. */
size_t sign_length(const char *name, const char *at);
