/*
 * The forms of a compressed section: zlib or zstd as the ELF standard has them, and GNU's older
 * one, whose names begin with .zdebug. Many a libelf does not know zstd.
 */
#pragma once

#include "base/cursor.h"

enum {
	MAX_COMPRESSION_HEADER = 24
};

struct compression {
	uint32_t method;
	uint64_t size; /* once decompressed */
};

/* Each steps over the header that a section starts with. */
struct compression compression_parse(struct cursor *in, size_t word_size);
struct compression compression_parse_gnu(struct cursor *in);

/* Returns an errno: ENOTSUP if it needs zstd and heattop is built without that. */
int decompress(struct compression compression, struct cursor in, void *to);
