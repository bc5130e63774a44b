#include "store/retention.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "store/file_reader.h"

#define FINE_FOR (DAY + 10 * MINUTE) /* from the start of a block */
#define AGED_SLICE MINUTE

/* The directory itself, and the few bytes that others keep in it. */
#define DIRECTORY_BYTES (16 * KIB)
/* What SQLite's log and its index take beyond the pages that change. */
#define LOG_OVERHEAD (48 * KIB)

enum {
	AGED_FRACTION = 3,       /* an aged block keeps one in so many of its cells, */
	LEAST_AGED_CELLS = 5000, /* but these at least */
};

static void learn_file(struct retention *retention, const char *path,
		       const struct file_outlines *outlines, uint64_t now)
{
	struct file_state state = store_file_state(path);
	struct kept_file file = { xstrdup(path), NULL, state.bytes, MIN(state.modified, now) };

	if (outlines->problem)
		log_warning("cannot read all of %s: %s", path,
			    database_problem_text(outlines->problem));
	else if (!outlines->blocks.count)
		file.began = 0;
	vec_foreach(block, &outlines->blocks)
		vec_push(&file.blocks,
			 { block->number, MIN(outline_span(&block->outline).from, now),
			   block->outline.is_aged || outlines->problem });
	vec_push(&retention->files, file);
}

bool retention_init(struct retention *retention, const char *directory,
		    const struct store_settings *settings, uint64_t now, struct error *error)
{
	CLEANUP(string_vec_free) string_vec paths = { 0 };
	int problem = store_list_files(directory, &paths);

	*retention = (struct retention){ settings->keep, settings->keep_size };
	if (problem)
		return fail(error, _("cannot read %s: %s"), settings->path, strerror(problem));
	vec_foreach(path, &paths) {
		CLEANUP(file_outlines_deinit) struct file_outlines outlines;

		file_outlines_read(&outlines, (struct file_source){ *path });
		if (outlines.problem == DATABASE_NEWER)
			return fail(error, _("cannot write the store %s: %s"), settings->path,
				    database_problem_text(DATABASE_NEWER));
		learn_file(retention, *path, &outlines, now);
	}
	return true;
}

static void forget_file(struct retention *retention, size_t index)
{
	struct kept_file *file = &retention->files.items[index];

	database_close(file->database);
	free(file->path);
	vec_free(&file->blocks);
	vec_remove(&retention->files, index, 1);
}

void retention_deinit(struct retention *retention)
{
	retention_close_file(retention);
	while (retention->files.count)
		forget_file(retention, retention->files.count - 1);
	vec_free(&retention->files);
}

static void remove_file(struct retention *retention, size_t index)
{
	log_info("removing %s", retention->files.items[index].path);
	store_remove_file(retention->files.items[index].path);
	forget_file(retention, index);
}

struct kept_file *retention_open_file(struct retention *retention)
{
	return retention->files.count && vec_last(&retention->files).database
		       ? &vec_last(&retention->files)
		       : NULL;
}

void retention_close_file(struct retention *retention)
{
	struct kept_file *file = retention_open_file(retention);

	if (!file)
		return;
	database_close(file->database);
	file->database = NULL;
	file->bytes = store_file_state(file->path).bytes;
	if (!file->blocks.count)
		remove_file(retention, retention->files.count - 1);
}

/* A checkpoint may copy all of the open file's log into it. */
static uint64_t bytes_needed(const struct retention *retention)
{
	uint64_t bytes = DIRECTORY_BYTES + LOG_OVERHEAD;

	vec_foreach(file, &retention->files) {
		struct file_state state = file->database
						  ? store_file_state(file->path)
						  : (struct file_state){ .bytes = file->bytes };

		bytes += state.bytes + state.log_bytes;
	}
	return bytes;
}

bool retention_make_room(struct retention *retention, uint64_t growth)
{
	if (growth > retention->keep_size / 2)
		return false;
	while (bytes_needed(retention) + growth > retention->keep_size) {
		if (!retention->files.count || retention->files.items->database)
			return false;
		remove_file(retention, 0);
	}
	return true;
}

static int age_block(struct database *database, struct file_source source, uint32_t number)
{
	CLEANUP(decompressor_deinit) struct decompressor decompressor = { NULL, SIZE_MAX };
	CLEANUP(file_outlines_deinit) struct file_outlines outlines;
	CLEANUP(block_deinit) struct block block = { 0 };
	CLEANUP(part_deinit) struct part part = { number };
	struct outline *outline = NULL;

	file_outlines_read(&outlines, source);
	vec_foreach(known, &outlines.blocks)
		if (known->number == number)
			outline = &known->outline;
	if (!outline ||
	    !file_read_block(database, number, COLUMN_CELLS, outline->run.events.count,
			     &decompressor, &block) ||
	    !block.slices.count)
		return DATABASE_DAMAGED;
	stored_slices_coarsen(
		&block.slices, block.contexts.items, AGED_SLICE,
		MAX(stored_slices_cell_count(&block.slices) / AGED_FRACTION, LEAST_AGED_CELLS));
	outline->is_aged = true;
	outline->slices.count = outline->busy.count = 0;
	vec_foreach(stored, &block.slices)
		outline_add_slice(outline, &stored->slice, block.contexts.items);
	outline_encode(outline, 0, &part.columns[COLUMN_OUTLINE]);
	block_encode_anew(block_tables(&block), &block.slices, &part.columns[COLUMN_CELLS]);
	part_compress(&part);
	return database_replace_block(database, &part);
}

static int drop_block(struct database *database, struct file_source source, uint32_t number)
{
	return database_drop_block(database, number);
}

/* As the file shrinks, any of its pages may go through the log. */
static bool has_room_to_change(const struct retention *retention, const struct kept_file *file)
{
	return bytes_needed(retention) + store_file_state(file->path).bytes <= retention->keep_size;
}

static int change_block(struct kept_file *file, uint32_t number,
			int (*change)(struct database *, struct file_source, uint32_t))
{
	struct database *database = file->database;
	int problem = database ? 0 : database_open_for_writing(file->path, &database);

	if (!problem)
		problem = change(database, (struct file_source){ file->path }, number);
	if (database != file->database)
		database_close(database);
	file->bytes = store_file_state(file->path).bytes;
	return problem;
}

/* Returns false if the whole file has to go. */
static bool drop_old_blocks(const struct retention *retention, struct kept_file *file,
			    uint64_t oldest)
{
	if (!file->database &&
	    (file->blocks.count ? vec_last(&file->blocks).began : file->began) < oldest)
		return false;
	while (file->blocks.count && file->blocks.items->began < oldest) {
		if (!has_room_to_change(retention, file))
			return file->database;
		int problem = change_block(file, file->blocks.items->number, drop_block);

		if (problem && !file->is_overdue)
			log_warning("cannot remove the oldest slices of %s: %s", file->path,
				    database_problem_text(problem));
		file->is_overdue = problem;
		if (problem)
			return file->database || database_problem_may_pass(problem);
		vec_remove(&file->blocks, 0, 1);
	}
	return true;
}

static void age_one_block(struct retention *retention, uint64_t due)
{
	vec_foreach(file, &retention->files) {
		vec_foreach(block, &file->blocks) {
			if (block->is_aged || block->began >= due)
				continue;
			if (!has_room_to_change(retention, file)) {
				retention_make_room(retention, file->bytes);
				return;
			}
			int problem = change_block(file, block->number, age_block);

			if (problem)
				log_warning("cannot merge the old slices of %s: %s", file->path,
					    database_problem_text(problem));
			block->is_aged = true;
			return;
		}
	}
}

void retention_tend(struct retention *retention, uint64_t now)
{
	uint64_t oldest = MAX(subtract_or_zero(now, retention->keep), 1);

	for (size_t i = retention->files.count; i-- > 0;)
		if (!drop_old_blocks(retention, &retention->files.items[i], oldest))
			remove_file(retention, i);
	age_one_block(retention, subtract_or_zero(now, FINE_FOR));
}
