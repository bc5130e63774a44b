/* Reads the outlines, names and blocks of one file of a store, or of a snapshot. It may block. */
#pragma once

#include "store/block.h"
#include "store/database.h"
#include "store/outline.h"

struct file_source {
	const char *path;
	const struct buffer *bytes; /* if it is a snapshot that is in memory; else NULL */
};

int file_source_open(struct file_source source, struct database **database);

struct outlined_block {
	uint32_t number;
	struct outline outline;
};

struct file_outlines {
	VEC(struct outlined_block) blocks; /* in order; each has a slice */
	int problem; /* as in database.h; with DATABASE_DAMAGED, there may still be blocks */
};

void file_outlines_read(struct file_outlines *outlines, struct file_source source);
void file_outlines_deinit(struct file_outlines *outlines);

/* Each of these keeps what is intact, and fails if anything was not. */

bool file_read_names(struct database *database, uint32_t first_block, uint32_t last_block,
		     struct decompressor *decompressor, struct names *names);

/* The column is that of the summary or of the cells. */
bool file_read_block(struct database *database, uint32_t number, enum part_column column,
		     size_t events, struct decompressor *decompressor, struct block *block);
