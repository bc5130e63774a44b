#include "base/gzip.h"

#include "base/mem.h"

#include <zlib.h>

void gzip_append(struct buffer *out, const struct buffer *plain)
{
	const int gzip_window = 16 + MAX_WBITS, memory_level = 8;
	z_stream stream = { .next_in = (Bytef *)plain->bytes, .avail_in = (uInt)plain->length };
	Bytef block[16 * KIB];
	int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window,
				  memory_level, Z_DEFAULT_STRATEGY);

	if (status != Z_OK)
		abort(); /* out of memory */
	while (status == Z_OK) {
		stream.next_out = block;
		stream.avail_out = sizeof block;
		status = deflate(&stream, Z_FINISH);
		buffer_append(out, (const char *)block, sizeof block - stream.avail_out);
	}
	deflateEnd(&stream);
}
