#include "store/writer.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "store/allowance.h"
#include "store/file_reader.h"
#include "store/packer.h"
#include "store/retention.h"

#include <errno.h>
#include <sys/random.h>

/* This much waits in memory while the disk is full: some hours, on a busy machine. */
#define MOST_UNWRITTEN (8 * MIB)
/* A file ends when its names take this much memory, as they are kept until then. */
#define MOST_NAME_BYTES (6 * MIB)
/* The pages that any change touches. */
#define PART_OVERHEAD (16 * KIB)

enum {
	FILES_OF_STORE = 16, /* a file ends at this fraction of the bound on size, */
	BLOCKS_OF_STORE = 8, /* and a block at this one of the bound on age */
};

struct unwritten_part {
	struct part part;
	uint64_t began;  /* its block, in steady time */
	size_t replaced; /* the bytes of the pieces that it replaces */
};

struct store_writer {
	struct claimed_store store;
	struct retention retention;
	struct allowance allowance;
	uint64_t run, block_length;

	/* Of the present file, which is created with its first write: */
	struct packer packer;
	uint64_t file_began, block_began; /* in steady time */
	uint64_t file_date;
	size_t file_bytes, block_bytes, last_piece_bytes;
	VEC(struct unwritten_part) unwritten;

	int problem; /* the last that was logged, until a write succeeds */
};

static void destroy(struct store_writer *writer)
{
	retention_deinit(&writer->retention);
	packer_deinit(&writer->packer);
	store_release(&writer->store);
	vec_free(&writer->unwritten);
	free(writer);
}

struct store_writer *store_writer_open(const struct store_settings *settings, uint64_t now,
				       struct error *error)
{
	struct store_writer *writer = xcalloc(1, sizeof *writer);

	packer_init(&writer->packer);
	allowance_init(&writer->allowance, settings);
	writer->block_length = CLAMP(settings->keep / BLOCKS_OF_STORE / STORE_TICK * STORE_TICK,
				     STORE_TICK, BLOCK_LENGTH);
	if (getrandom(&writer->run, sizeof writer->run, GRND_NONBLOCK) < 0)
		writer->run = hash_mix(now, (uint64_t)getpid());
	if (!store_claim(&writer->store, settings, error) ||
	    !retention_init(&writer->retention, writer->store.path, settings, now, error)) {
		destroy(writer);
		return NULL;
	}
	retention_tend(&writer->retention, now);
	retention_make_room(&writer->retention, 0);
	return writer;
}

static void drop_unwritten(struct store_writer *writer, size_t first, size_t count)
{
	for (size_t i = first; i < first + count; i++)
		part_deinit(&writer->unwritten.items[i].part);
	vec_remove(&writer->unwritten, first, count);
}

/* What has not been written is lost, as it needs the names of this file. */
static void leave_file(struct store_writer *writer)
{
	drop_unwritten(writer, 0, writer->unwritten.count);
	retention_close_file(&writer->retention);
	packer_deinit(&writer->packer);
	packer_init(&writer->packer);
	writer->file_bytes = writer->block_bytes = 0;
}

static int create_file(struct store_writer *writer)
{
	struct kept_file file = { 0 };
	int problem = store_create_file(&writer->store, writer->file_date, &file.path);

	if (problem)
		return problem;
	if ((problem = database_open_for_writing(file.path, &file.database))) {
		store_remove_file(file.path);
		free(file.path);
		return problem;
	}
	log_info("writing %s", file.path);
	vec_push(&writer->retention.files, file);
	return 0;
}

/* A part goes to the log and then to the file, and the pages that it frees are filled by moving. */
static int write_part(struct store_writer *writer, const struct unwritten_part *next)
{
	struct retention *retention = &writer->retention;
	size_t bytes = part_bytes(&next->part);
	int problem;

	if (!retention_make_room(retention,
				 2 * (bytes + bytes / 64 + PART_OVERHEAD) + next->replaced))
		return EFBIG;
	if (!retention_open_file(retention) && (problem = create_file(writer)))
		return problem;
	struct kept_file *file = retention_open_file(retention);

	if ((problem = database_put(file->database, &next->part)))
		return problem;
	if (!file->blocks.count || vec_last(&file->blocks).number != next->part.block)
		vec_push(&file->blocks, { next->part.block, next->began });
	return 0;
}

static size_t unwritten_bytes(const struct store_writer *writer)
{
	size_t bytes = 0;

	vec_foreach(next, &writer->unwritten)
		bytes += part_bytes(&next->part);
	return bytes;
}

static void give_up(struct store_writer *writer, int problem)
{
	if (problem != writer->problem || database_problem_may_pass(problem))
		log_warning(
			"cannot write to %s: %s; the last slices are lost, and a new file begins",
			writer->store.path, database_problem_text(problem));
	writer->problem = problem;
	leave_file(writer);
}

static void flush(struct store_writer *writer)
{
	int problem = 0;

	while (writer->unwritten.count && !(problem = write_part(writer, writer->unwritten.items)))
		drop_unwritten(writer, 0, 1);
	if (problem &&
	    (!database_problem_may_pass(problem) || unwritten_bytes(writer) > MOST_UNWRITTEN)) {
		give_up(writer, problem);
		return;
	}
	if (problem && problem != writer->problem)
		log_warning("cannot write to %s: %s; the slices are kept in memory and tried again",
			    writer->store.path, database_problem_text(problem));
	else if (!problem && writer->problem)
		log_warning("writing to %s works again", writer->store.path);
	writer->problem = problem;
}

static void end_block(struct store_writer *writer)
{
	struct part part = packer_end_block(&writer->packer);
	size_t first = writer->unwritten.count;

	while (first && writer->unwritten.items[first - 1].part.block == part.block)
		first--;
	drop_unwritten(writer, first, writer->unwritten.count - first);
	allowance_correct(&writer->allowance, writer->block_bytes, part_bytes(&part));
	vec_push(&writer->unwritten, { part, writer->block_began, writer->block_bytes });
	writer->file_bytes += part_bytes(&part);
	writer->block_bytes = 0;
	flush(writer);
}

/* SQLite goes on writing to a file that has been damaged, as it has the pages that it needs. */
static bool is_readable(const struct kept_file *file)
{
	CLEANUP(file_outlines_deinit) struct file_outlines outlines;

	file_outlines_read(&outlines, (struct file_source){ file->path });
	if (outlines.problem)
		log_warning("cannot read all of %s: %s; a new file begins", file->path,
			    database_problem_text(outlines.problem));
	return !outlines.problem;
}

/* The log cannot be emptied while a reader stays in a transaction, and would push out the past. */
static bool log_is_stuck(struct store_writer *writer)
{
	const struct kept_file *file = retention_open_file(&writer->retention);
	uint64_t usual = CLAMP(writer->retention.keep_size / 32, 96 * KIB, 4 * MIB);

	return file &&
	       store_file_state(file->path).log_bytes > usual + 2 * writer->last_piece_bytes;
}

static bool file_is_over(struct store_writer *writer, uint64_t now)
{
	const struct retention *retention = &writer->retention;

	return log_is_stuck(writer) ||
	       writer->file_bytes + writer->block_bytes > retention->keep_size / FILES_OF_STORE ||
	       now >= writer->file_began + MIN(DAY, retention->keep / 2) ||
	       names_bytes(&writer->packer.names) > MOST_NAME_BYTES;
}

static void end_what_is_over(struct store_writer *writer, const struct slice *next, uint64_t now)
{
	bool ends_file = !writer->unwritten.count && file_is_over(writer, now);

	if (!writer->packer.slices.count ||
	    (!ends_file && !packer_block_is_over(&writer->packer, next, writer->block_length) &&
	     now < writer->block_began + 2 * writer->block_length))
		return;
	end_block(writer);
	const struct kept_file *file = retention_open_file(&writer->retention);

	if (file && !writer->unwritten.count && (ends_file || !is_readable(file)))
		leave_file(writer);
}

static void add_slice(struct store_writer *writer, const struct excerpt *excerpt,
		      struct stored_slice *stored, uint64_t began)
{
	struct packer *packer = &writer->packer;

	end_what_is_over(writer, &stored->slice, began);
	if (!packer->slices.count)
		writer->block_began = began;
	if (!packer->slices.count && !packer->block) {
		writer->file_began = began;
		writer->file_date = stored->slice.span.from;
	}
	stored_slice_thin(stored, key_tables_of(&excerpt->tables).contexts,
			  allowance_grant(&writer->allowance, span_length(stored->slice.span)));
	size_t cells = slice_cell_count(&stored->slice);

	packer_add(packer, excerpt, stored);
	struct part piece = packer_take_piece(packer);

	allowance_spend(&writer->allowance, part_bytes(&piece), cells);
	writer->block_bytes += writer->last_piece_bytes = part_bytes(&piece);
	vec_push(&writer->unwritten, { piece, writer->block_began });
	flush(writer);
}

bool store_writer_add(struct store_writer *writer, struct excerpt *excerpt, uint64_t now,
		      struct error *error)
{
	const struct kept_file *file = retention_open_file(&writer->retention);
	uint64_t began = now;

	if (!store_is_in_place(&writer->store))
		return fail(error, _("the store %s has been removed"), writer->store.path);
	if (file && !store_file_state(file->path).exists) {
		log_warning("%s has been removed; a new file begins", file->path);
		leave_file(writer);
	}
	excerpt->run.id = writer->run;
	vec_foreach(stored, &excerpt->slices)
		began = subtract_or_zero(began, span_length(stored->slice.span));
	vec_foreach(stored, &excerpt->slices) {
		uint64_t length = span_length(stored->slice.span);

		add_slice(writer, excerpt, stored, began);
		began += length;
	}
	/* The next look comes a slice later, and nothing may be too old by then. */
	retention_tend(&writer->retention, now + STORE_TICK);
	return true;
}

bool store_writer_close(struct store_writer *writer, struct error *error)
{
	bool was_written = !writer->unwritten.count;

	if (writer->packer.slices.count && store_is_in_place(&writer->store))
		end_block(writer);
	bool is_whole = was_written || !writer->unwritten.count ||
			fail(error, _("the last slices could not be written to %s: %s"),
			     writer->store.path, database_problem_text(writer->problem));

	drop_unwritten(writer, 0, writer->unwritten.count);
	destroy(writer);
	return is_whole;
}
