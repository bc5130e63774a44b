#include "store/file_reader.h"

#include <errno.h>

#define MOST_OUTLINE_BYTES (32 * MIB)

int file_source_open(struct file_source source, struct database **database)
{
	return source.bytes ? database_open_bytes(source.bytes, database)
			    : database_open_for_reading(source.path, database);
}

static bool take_outline(void *context, uint32_t number, struct buffer *bytes)
{
	struct file_outlines *outlines = context;
	struct outlined_block block = { number };

	if (outlines->blocks.count && vec_last(&outlines->blocks).number == number)
		return outline_decode(&vec_last(&outlines->blocks).outline, bytes);
	if (!outline_decode(&block.outline, bytes))
		return false;
	vec_push(&outlines->blocks, block);
	return true;
}

static int read_outlines(struct file_outlines *outlines, struct file_source source)
{
	CLEANUP(decompressor_deinit)
	struct decompressor decompressor = { NULL, MOST_OUTLINE_BYTES };
	auto_database struct database *database = NULL;
	int problem = file_source_open(source, &database);

	if (problem)
		return problem == ENODATA && !source.bytes ? 0 : problem;
	return database_read(database, COLUMN_OUTLINE, 0, UINT32_MAX,
			     (struct part_reader){ take_outline, outlines, &decompressor })
		       ? 0
		       : DATABASE_DAMAGED;
}

/* It may have met the recorder opening or closing that file, so it tries twice. */
void file_outlines_read(struct file_outlines *outlines, struct file_source source)
{
	*outlines = (struct file_outlines){ 0 };
	if (!read_outlines(outlines, source))
		return;
	file_outlines_deinit(outlines);
	outlines->problem = read_outlines(outlines, source);
}

void file_outlines_deinit(struct file_outlines *outlines)
{
	vec_foreach(block, &outlines->blocks)
		outline_deinit(&block->outline);
	vec_free(&outlines->blocks);
}

static bool take_names(void *names, uint32_t number, struct buffer *bytes)
{
	return names_decode(names, bytes);
}

bool file_read_names(struct database *database, uint32_t first_block, uint32_t last_block,
		     struct decompressor *decompressor, struct names *names)
{
	return database_read(database, COLUMN_NAMES, first_block, last_block,
			     (struct part_reader){ take_names, names, decompressor });
}

struct block_reading {
	struct block *block;
	size_t events;
	bool has_failed;
};

static bool take_piece(void *context, uint32_t number, struct buffer *bytes)
{
	struct block_reading *reading = context;

	reading->has_failed =
		reading->has_failed || !block_decode(reading->block, bytes, reading->events);
	return !reading->has_failed;
}

bool file_read_block(struct database *database, uint32_t number, enum part_column column,
		     size_t events, struct decompressor *decompressor, struct block *block)
{
	return database_read(database, column, number, number,
			     (struct part_reader){ take_piece,
						   &(struct block_reading){ block, events },
						   decompressor });
}
