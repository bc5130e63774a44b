/*
 * One file of a store, or a snapshot: an SQLite database with a single table of parts (part.h).
 * Nothing else uses SQLite. Whatever touches a file may block, and so belongs in a job.
 */
#pragma once

#include "store/part.h"

#include <sys/types.h>

#define DATABASE_MAGIC "SQLite format 3"

enum {
	STORE_VERSION = 1,

	/* A problem is 0, an errno, or one of these. */
	DATABASE_DAMAGED = 8192,
	DATABASE_FOREIGN, /* it is not heattop's */
	DATABASE_NEWER,
};

/* As strerror(). */
const char *database_problem_text(int problem);

/* Whether the same may work later, as on a full disk. */
bool database_problem_may_pass(int problem);

struct database;

/* Each of these sets *database only if it returns 0. */

/* The file must exist, and is made a database if it is empty. */
int database_open_for_writing(const char *path, struct database **database);
int database_create_in_memory(struct database **database);

/* These two trust nothing in it. The bytes must outlive the database. */
int database_open_for_reading(const char *path, struct database **database);
int database_open_bytes(const struct buffer *bytes, struct database **database);

/* NULL is allowed. */
void database_close(struct database *database);

static inline void cleanup_database(struct database **database)
{
	database_close(*database);
}
#define auto_database CLEANUP(cleanup_database)

/* Each change is atomic, and is on the disk when it returns. */

int database_put(struct database *database, const struct part *part);

/* Replaces the outline and the cells of a block. The names stay, as later blocks need them. */
int database_replace_block(struct database *database, const struct part *part);
int database_drop_block(struct database *database, uint32_t block);

/* Appends the bytes of its file. */
void database_serialize(struct database *database, struct buffer *out);

struct part_reader {
	/* Returns false for a damaged part. The bytes are decompressed, and never empty. */
	bool (*take)(void *context, uint32_t block, struct buffer *bytes);
	void *context;
	struct decompressor *decompressor;
};

/* Reads a column of the parts of those blocks, in order. It goes on past damage, and then fails. */
bool database_read(struct database *database, enum part_column column, uint32_t first_block,
		   uint32_t last_block, struct part_reader reader);
