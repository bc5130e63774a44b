#include "store/snapshot.h"

#include "base/text.h"
#include "os/safe_open.h"
#include "os/workers.h"
#include "store/database.h"
#include "store/directory.h"
#include "store/packer.h"

#include <errno.h>
#include <sys/stat.h>
#include <zlib.h>

#define LARGEST_SNAPSHOT (1024 * MIB)

enum {
	MOST_CELLS_OF_SLICE = 250000,
	/* Two bytes of SQLite's header. They are 2 in a store's file, which has a log, and else 1.
	 */
	JOURNAL_MODE_AT = 18,
};

static void put_block(struct packer *packer, struct database *database)
{
	CLEANUP(part_deinit) struct part part = packer_end_block(packer);

	if (database_put(database, &part))
		abort(); /* for lack of memory */
}

void snapshot_write(struct excerpt *excerpt, struct buffer *out)
{
	CLEANUP(packer_deinit) struct packer packer;
	auto_database struct database *database = NULL;

	packer_init(&packer);
	if (database_create_in_memory(&database))
		abort();
	excerpt->run.id = hash_mix(clock_read(CLOCK_REALTIME), hash_string(excerpt->run.hostname));
	vec_foreach(stored, &excerpt->slices) {
		if (packer_block_is_over(&packer, &stored->slice, BLOCK_LENGTH))
			put_block(&packer, database);
		stored_slice_thin(stored, key_tables_of(&excerpt->tables).contexts,
				  MOST_CELLS_OF_SLICE);
		packer_add(&packer, excerpt, stored);
	}
	if (packer.slices.count)
		put_block(&packer, database);
	database_serialize(database, out);
}

static void close_gzip(gzFile *file)
{
	if (*file)
		gzclose(*file);
}

static gzFile open_gzip(const char *path)
{
	int fd = open_regular(path);

	return fd < 0 ? NULL : gzdopen(fd, "r");
}

/* perf keeps a recording of several threads as a directory, with a file named data. */
static bool looks_stored(const char *path)
{
	auto_free char *data = xasprintf("%s/data", path);
	char start[sizeof DATABASE_MAGIC];
	struct stat status;

	if (stat(path, &status) != 0)
		return false;
	if (S_ISDIR(status.st_mode))
		return access(data, F_OK) != 0;
	CLEANUP(close_gzip) gzFile file = S_ISREG(status.st_mode) ? open_gzip(path) : NULL;

	return file && gzread(file, start, sizeof start) == sizeof start &&
	       memcmp(start, DATABASE_MAGIC, sizeof start) == 0;
}

struct look_job {
	struct job job;
	const char *path;
	bool is_stored;
};

static void look(struct job *base)
{
	struct look_job *job = (struct look_job *)base;

	job->is_stored = looks_stored(job->path);
}

/* The job is in a child process, so that a signal can still end us if the disk hangs. */
bool path_is_stored(const char *path)
{
	struct workers *workers = workers_create(
		(struct workers_settings){ "heattop-opener", 1, FOREVER, .isolated = true });
	auto_free struct look_job *job = xcopy(&(struct look_job){ { look }, path }, sizeof *job);

	if (workers && !text_equal(path, "-"))
		workers_call(workers, &job->job);
	workers_destroy(workers);
	return job->is_stored;
}

int snapshot_load(const char *path, struct buffer *bytes)
{
	CLEANUP(close_gzip) gzFile file = open_gzip(path);
	char chunk[64 * KIB];
	int size;

	if (!file)
		return errno;
	if (store_file_state(path).bytes > LARGEST_SNAPSHOT)
		return EFBIG;
	while ((size = gzread(file, chunk, sizeof chunk)) > 0) {
		if (bytes->length + (size_t)size > LARGEST_SNAPSHOT)
			return EFBIG;
		buffer_append(bytes, chunk, (size_t)size);
	}
	if (bytes->length > JOURNAL_MODE_AT + 1)
		memset(bytes->bytes + JOURNAL_MODE_AT, 1, 2);
	return 0;
}
