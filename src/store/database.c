#include "store/database.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <sqlite3.h>
#include <sys/stat.h>

#define APPLICATION_ID 0x48454154 /* "HEAT" */
#define SCHEMA \
	"CREATE TABLE parts (id INTEGER PRIMARY KEY, outline BLOB, names BLOB, summary BLOB, cells BLOB)"

enum {
	BUSY_MILLISECONDS = 500,
	MOST_DAMAGED_BLOCKS = 256, /* in a row, before the rest of a file is given up */
	MOST_PARTS = 1 << 20,      /* of one reading, as a damaged tree may lead in a circle */
	LONGEST_SCHEMA = 1024,
	LOG_HEADER_BYTES = 32, /* SQLite cannot read a log of just these without writing */
};

/* It is sqlite3's own handle. */
static sqlite3 *handle(struct database *database)
{
	return (sqlite3 *)database;
}

const char *database_problem_text(int problem)
{
	switch (problem) {
	case DATABASE_DAMAGED:
		return _("it is damaged");
	case DATABASE_FOREIGN:
		return _("it was not written by heattop");
	case DATABASE_NEWER:
		return _("it is in the format of a newer heattop, so upgrade this one");
	default:
		return strerror(problem);
	}
}

bool database_problem_may_pass(int problem)
{
	return problem == ENOSPC || problem == EDQUOT || problem == EBUSY || problem == ENOMEM ||
	       problem == EMFILE || problem == ENFILE;
}

static int problem_of(sqlite3 *db, int code)
{
	switch (code & 0xff) {
	case SQLITE_OK:
	case SQLITE_ROW:
	case SQLITE_DONE:
		return 0;
	case SQLITE_FULL:
		return ENOSPC;
	case SQLITE_NOMEM:
		return ENOMEM;
	case SQLITE_BUSY:
	case SQLITE_LOCKED:
	case SQLITE_PROTOCOL:
		return EBUSY;
	case SQLITE_READONLY:
	case SQLITE_PERM:
		return EACCES;
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		return sqlite3_system_errno(db) ? sqlite3_system_errno(db) : EIO;
	default:
		return DATABASE_DAMAGED;
	}
}

static int run(sqlite3 *db, const char *sql)
{
	return problem_of(db, sqlite3_exec(db, sql, NULL, NULL, NULL));
}

static void finalize(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

static int read_number(sqlite3 *db, const char *sql, int *number)
{
	CLEANUP(finalize) sqlite3_stmt *statement = NULL;
	int code = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);

	if (code == SQLITE_OK && (code = sqlite3_step(statement)) == SQLITE_ROW)
		*number = sqlite3_column_int(statement, 0);
	return problem_of(db, code);
}

/* ENODATA says that it is empty. Any other schema could have expressions that take forever. */
static int check_format(sqlite3 *db)
{
	int application = 0, version = 0, tables = 0, ours = 0;
	int problem = read_number(db, "PRAGMA application_id", &application);

	if (problem || (problem = read_number(db, "PRAGMA user_version", &version)))
		return problem;
	if (application == APPLICATION_ID && version > STORE_VERSION)
		return DATABASE_NEWER;
	if ((problem = read_number(db, "SELECT count(*) FROM sqlite_master", &tables)) ||
	    (problem = read_number(db, "SELECT 1 FROM sqlite_master WHERE sql = '" SCHEMA "'",
				   &ours)))
		return problem;
	if (application != APPLICATION_ID)
		return tables ? DATABASE_FOREIGN : ENODATA;
	return tables == 1 && ours ? 0 : DATABASE_DAMAGED;
}

static int create_table(sqlite3 *db)
{
	auto_free char *sql = xasprintf(
		"BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;" SCHEMA "; COMMIT",
		APPLICATION_ID, STORE_VERSION);

	return run(db, sql);
}

static int conclude(sqlite3 *db, int problem, struct database **database)
{
	if (problem)
		sqlite3_close(db);
	else
		*database = (struct database *)db;
	return problem;
}

static int open_path(const char *path, int flags, sqlite3 **db)
{
	int code = sqlite3_open_v2(path, db, flags | SQLITE_OPEN_NOMUTEX, NULL);

	if (code == SQLITE_OK)
		sqlite3_busy_timeout(*db, BUSY_MILLISECONDS);
	return problem_of(*db, code);
}

/*
 * With a write-ahead log, a viewer never holds up the recorder, and needs no right to write even
 * after a crash. The log is kept short and the file shrinks, as both count towards the bound.
 */
int database_open_for_writing(const char *path, struct database **database)
{
	sqlite3 *db = NULL;
	int problem = open_path(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW, &db);

	if (!problem && (problem = check_format(db)) == ENODATA &&
	    !(problem = run(db, "PRAGMA journal_mode = OFF; PRAGMA auto_vacuum = FULL;"
				"PRAGMA journal_mode = WAL")))
		problem = create_table(db);
	if (!problem)
		problem = run(db, "PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 12;"
				  "PRAGMA journal_size_limit = 65536; PRAGMA cache_size = 64;"
				  "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST");
	return conclude(db, problem, database);
}

int database_create_in_memory(struct database **database)
{
	sqlite3 *db = NULL;
	int problem = open_path(":memory:", SQLITE_OPEN_READWRITE, &db);

	return conclude(db, problem ? problem : create_table(db), database);
}

/* The schema is foreign text too: no view, trigger, function or virtual table of it may run. */
static int distrust(sqlite3 *db)
{
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	/* It is read-only anyway. This lets it read what is left of a file that was cut short. */
	sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
	sqlite3_drop_modules(db, NULL);
	sqlite3_limit(db, SQLITE_LIMIT_SQL_LENGTH, LONGEST_SCHEMA);
	sqlite3_limit(db, SQLITE_LIMIT_EXPR_DEPTH, 8);
	int problem = run(db, "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;"
			      "PRAGMA cache_size = 64");

	return problem ? problem : check_format(db);
}

/*
 * A reader writes nothing, as the disk may be full. So a file with nothing in its log is opened as
 * immutable, and the log's index is only read.
 */
static const char *parameters_for(const char *path)
{
	auto_free char *log = xasprintf("%s-wal", path), *index = xasprintf("%s-shm", path);
	struct stat status;

	if (stat(log, &status) != 0 || status.st_size <= LOG_HEADER_BYTES)
		return "?immutable=1";
	return access(index, F_OK) == 0 ? "?readonly_shm=1" : "";
}

int database_open_for_reading(const char *path, struct database **database)
{
	auto_buffer struct buffer uri = { 0 };
	struct stat status;
	sqlite3 *db = NULL;

	if (stat(path, &status) != 0 || access(path, R_OK) != 0)
		return errno;
	if (!S_ISREG(status.st_mode))
		return DATABASE_FOREIGN;
	buffer_add(&uri, "file:");
	for (const char *at = path; *at; at++)
		buffer_printf(&uri, "%%%02x", (unsigned char)*at);
	buffer_add(&uri, parameters_for(path));
	int problem = open_path(uri.bytes, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, &db);

	return conclude(db, problem ? problem : distrust(db), database);
}

int database_open_bytes(const struct buffer *bytes, struct database **database)
{
	sqlite3 *db = NULL;
	int problem = open_path(":memory:", SQLITE_OPEN_READWRITE, &db);
	sqlite3_int64 size = (sqlite3_int64)bytes->length;

	if (!problem)
		problem = problem_of(db, sqlite3_deserialize(db, "main", (void *)bytes->bytes, size,
							     size, SQLITE_DESERIALIZE_READONLY));
	return conclude(db, problem ? problem : distrust(db), database);
}

void database_close(struct database *database)
{
	sqlite3_close(handle(database));
}

static sqlite3_int64 first_id(uint64_t block)
{
	return (sqlite3_int64)block * PARTS_OF_BLOCK;
}

/* ?1 is the part's id, ?2 the last of its block, and its columns follow. */
static int change(sqlite3 *db, const char *sql, const struct part *part)
{
	CLEANUP(finalize) sqlite3_stmt *statement = NULL;
	int code = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);

	if (code != SQLITE_OK)
		return problem_of(db, code);
	sqlite3_bind_int64(statement, 1, first_id(part->block) + part->place);
	sqlite3_bind_int64(statement, 2, first_id(part->block) + PARTS_OF_BLOCK - 1);
	for (int column = 0; column < PART_COLUMNS; column++)
		sqlite3_bind_blob64(statement, 3 + column, part->columns[column].bytes,
				    part->columns[column].length, SQLITE_STATIC);
	return problem_of(db, sqlite3_step(statement));
}

static int change_twice(sqlite3 *db, const char *first, const char *second, const struct part *part)
{
	int problem = run(db, "BEGIN IMMEDIATE");

	if (problem || (problem = change(db, first, part)) ||
	    (problem = change(db, second, part)) || (problem = run(db, "COMMIT")))
		run(db, "ROLLBACK");
	return problem;
}

#define INSERT "INSERT OR REPLACE INTO parts VALUES (?1, ?3, ?4, ?5, ?6)"
#define EMPTY_BLOCK \
	"UPDATE parts SET outline = NULL, summary = NULL, cells = NULL WHERE id BETWEEN ?1 AND ?2"

int database_put(struct database *database, const struct part *part)
{
	if (part->is_whole)
		return change_twice(handle(database),
				    "DELETE FROM parts WHERE id BETWEEN ?1 AND ?2", INSERT, part);
	return change(handle(database), INSERT, part);
}

int database_replace_block(struct database *database, const struct part *part)
{
	return change_twice(
		handle(database),
		"UPDATE parts SET outline = NULL, cells = NULL WHERE id > ?1 AND id <= ?2",
		"UPDATE parts SET outline = ?3, cells = ?6 WHERE id = ?1", part);
}

int database_drop_block(struct database *database, uint32_t block)
{
	return change(handle(database), EMPTY_BLOCK, &(struct part){ block });
}

void database_serialize(struct database *database, struct buffer *out)
{
	sqlite3_int64 size = 0;
	unsigned char *bytes = sqlite3_serialize(handle(database), "main", &size, 0);

	if (!bytes)
		abort(); /* for lack of memory */
	buffer_append(out, (const char *)bytes, (size_t)size);
	sqlite3_free(bytes);
}

static bool take_row(sqlite3_stmt *statement, uint32_t block, struct part_reader reader)
{
	auto_buffer struct buffer bytes = { 0 };
	const void *frame = sqlite3_column_blob(statement, 1);
	size_t size = frame ? (size_t)sqlite3_column_bytes(statement, 1) : 0;

	return decompress_column(reader.decompressor, frame, size, &bytes) &&
	       (!bytes.length || reader.take(reader.context, block, &bytes));
}

bool database_read(struct database *database, enum part_column column, uint32_t first_block,
		   uint32_t last_block, struct part_reader reader)
{
	static const char *const names[PART_COLUMNS] = { "outline", "names", "summary", "cells" };
	auto_free char *sql =
		xasprintf("SELECT id, %s FROM parts WHERE id >= ? AND id < ?", names[column]);
	CLEANUP(finalize) sqlite3_stmt *statement = NULL;
	sqlite3_int64 next = first_id(first_block), end = first_id(last_block + UINT64_C(1));
	size_t parts = 0, failures = 0;
	bool is_intact = true;

	if (sqlite3_prepare_v2(handle(database), sql, -1, &statement, NULL) != SQLITE_OK)
		return false;
	/* After an error in the tree, it seeks the next block, which may be on a sound page. */
	for (; next < end && failures < MOST_DAMAGED_BLOCKS && parts < MOST_PARTS; failures++) {
		int code;

		sqlite3_reset(statement);
		sqlite3_bind_int64(statement, 1, next);
		sqlite3_bind_int64(statement, 2, end);
		while ((code = sqlite3_step(statement)) == SQLITE_ROW && parts++ < MOST_PARTS) {
			sqlite3_int64 id = sqlite3_column_int64(statement, 0);

			if (id < next || id >= end)
				break;
			is_intact &= take_row(statement, (uint32_t)(id / PARTS_OF_BLOCK), reader);
			next = id + 1;
			failures = 0;
		}
		if (code == SQLITE_DONE)
			return is_intact;
		is_intact = false;
		next = first_id((uint64_t)next / PARTS_OF_BLOCK + 1);
	}
	return false;
}
