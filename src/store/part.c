#include "store/part.h"

#include "base/i18n.h"
#include "base/number.h"

#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#define LARGEST_COLUMN (128 * MIB)

void part_deinit(struct part *part)
{
	for (enum part_column column = 0; column < PART_COLUMNS; column++)
		buffer_deinit(&part->columns[column]);
}

void parts_free(part_vec *parts)
{
	vec_foreach(part, parts)
		part_deinit(part);
	vec_free(parts);
}

size_t part_bytes(const struct part *part)
{
	size_t bytes = 0;

	for (enum part_column column = 0; column < PART_COLUMNS; column++)
		bytes += part->columns[column].length;
	return bytes;
}

#ifdef HAVE_ZSTD

enum {
	LEVEL = 5
};

bool parts_are_supported(struct error *error)
{
	return true;
}

static void compress_column(ZSTD_CCtx *context, struct buffer *column)
{
	size_t room = ZSTD_compressBound(column->length);
	auto_free char *frame = xmalloc(room);
	size_t size = ZSTD_compress2(context, frame, room, column->bytes, column->length);

	if (ZSTD_isError(size))
		abort(); /* with that much room, only for lack of memory */
	buffer_deinit(column);
	buffer_append(column, frame, size);
}

void part_compress(struct part *part)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();

	if (!context)
		abort();
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	for (enum part_column column = 0; column < PART_COLUMNS; column++)
		if (part->columns[column].length)
			compress_column(context, &part->columns[column]);
	ZSTD_freeCCtx(context);
}

void decompressor_deinit(struct decompressor *decompressor)
{
	ZSTD_freeDCtx(decompressor->context);
	decompressor->context = NULL;
}

bool decompress_column(struct decompressor *decompressor, const void *frame, size_t size,
		       struct buffer *out)
{
	unsigned long long length = size ? ZSTD_getFrameContentSize(frame, size) : 0;

	buffer_deinit(out);
	if (!size || length > MIN(decompressor->allowance, LARGEST_COLUMN))
		return !size;
	if (!decompressor->context && !(decompressor->context = ZSTD_createDCtx()))
		abort();
	decompressor->allowance -= length;
	*out = (struct buffer){ xmalloc(length + 1), length, length + 1 };
	out->bytes[length] = '\0';
	return ZSTD_decompressDCtx(decompressor->context, out->bytes, length, frame, size) ==
	       length;
}

#else

bool parts_are_supported(struct error *error)
{
	return fail(error,
		    _("stores and snapshots need zstd, and this heattop was built without it"));
}

void part_compress(struct part *part)
{
	abort();
}

void decompressor_deinit(struct decompressor *decompressor)
{
}

bool decompress_column(struct decompressor *decompressor, const void *frame, size_t size,
		       struct buffer *out)
{
	return false;
}

#endif
