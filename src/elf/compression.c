#include "elf/compression.h"

#include <endian.h>
#include <errno.h>
#include <zlib.h>

#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

enum {
	METHOD_ZLIB = 1,
	METHOD_ZSTD = 2,
};

struct compression compression_parse(struct cursor *in, size_t word_size)
{
	struct compression compression = { cursor_u32(in) };

	cursor_take(in, word_size - 4);
	compression.size = cursor_word(in, word_size);
	cursor_word(in, word_size); /* its alignment */
	return compression;
}

struct compression compression_parse_gnu(struct cursor *in)
{
	cursor_take(in, strlen("ZLIB"));
	uint64_t size = cursor_u64(in);

	return (struct compression){ METHOD_ZLIB, be64toh(size) };
}

int decompress(struct compression compression, struct cursor in, void *to)
{
	uLongf size = compression.size;

	switch (compression.method) {
	case METHOD_ZLIB:
		return uncompress(to, &size, in.at, in.left) == Z_OK && size == compression.size
			       ? 0
			       : EINVAL;
	case METHOD_ZSTD:
#ifdef HAVE_ZSTD
		return ZSTD_decompress(to, size, in.at, in.left) == size ? 0 : EINVAL;
#else
		return ENOTSUP;
#endif
	default:
		return EINVAL;
	}
}
