/*
 * A part is one row of a store's file: a whole block, or a piece of the block that is still open.
 * Each of its columns is a zstd frame with a checksum, so damage cannot turn into a wrong name.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

/* In the order of the table, in which a small column is reached without reading the large ones. */
enum part_column {
	COLUMN_OUTLINE, /* outline.h */
	COLUMN_NAMES,   /* names.h: the entries that are new with this part */
	COLUMN_SUMMARY, /* block.h: the block as one thinned slice; empty if it has few cells */
	COLUMN_CELLS,   /* block.h */
	PART_COLUMNS
};

enum {
	PARTS_OF_BLOCK = 1 << 16 /* a part's id is its block's number times this, plus its place */
};

struct part {
	uint32_t block, place;
	bool is_whole; /* it replaces all other parts of its block */
	struct buffer columns[PART_COLUMNS];
};

typedef VEC(struct part) part_vec;

/* Fails if this heattop was built without zstd. Nothing else here may be called then. */
bool parts_are_supported(struct error *error);

void part_deinit(struct part *part);
void parts_free(part_vec *parts);
size_t part_bytes(const struct part *part);

/* Replaces each column by its frame. */
void part_compress(struct part *part);

struct decompressor {
	void *context;
	size_t allowance; /* the bytes that it may still give, so that a small file cannot take long
			   */
};

void decompressor_deinit(struct decompressor *decompressor);

/* Replaces what `out` holds. It fails if the frame is damaged or past the allowance. */
bool decompress_column(struct decompressor *decompressor, const void *frame, size_t size,
		       struct buffer *out);
