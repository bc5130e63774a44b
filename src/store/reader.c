#include "store/reader.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "profile/budget.h"
#include "store/packer.h"
#include "store/snapshot.h"
#include "store/stored_dso.h"

#include <errno.h>
#include <sys/stat.h>

/* These bound one load, whatever a file claims. */
#define MOST_BYTES_READ (UINT64_C(4096) * MIB)
#define MOST_BYTES_OF_JOB (384 * MIB)
#define LEAST_MEMORY_LIMIT (512 * MIB)

#define MOST_NAME_BYTES (16 * MIB) /* that are kept of files other than the one in hand */

enum {
	CELLS_OF_JOB = 200000,
	LEAST_CELLS_OF_BLOCK = 16,
	MOST_NOTICES = 20,
};

struct cached_block {
	struct cache_key {
		uint64_t version; /* of the block; one that grows gets other spans */
		struct block_detail detail;
		uint64_t is_quick;
	} key;
	stored_slice_vec slices; /* in the run's time and the profile's tables */
	bool is_damaged;
};

/* How the sites of one file become locations. */
struct cached_names {
	char *path;
	struct file_names read;
	id_vec copies, locations;
};

struct store_reader {
	char *path;
	struct buffer snapshot; /* empty for a directory */
	struct profile *profile;
	struct dso_set *dsos;
	struct block_selection selection;
	struct catalog catalog;
	uint64_t scans; /* that the catalog has taken in */
	bool is_in_use;

	struct stored_names *stored; /* from the first load on */
	struct interner blocks;      /* of struct cached_block */
	VEC(struct cached_names) names;
	size_t cells, first_bytes; /* in the cache; and what it took after its first query */
};

struct scan_job {
	struct job job;
	char *path;
	struct catalog_scan scan;
	struct buffer snapshot;
};

static void scan(struct job *base)
{
	struct scan_job *job = (struct scan_job *)base;
	struct stat status;

	if (stat(job->path, &status) != 0 || S_ISDIR(status.st_mode))
		catalog_scan_directory(&job->scan, job->path);
	else if (!(job->scan.problem = snapshot_load(job->path, &job->snapshot)))
		catalog_scan_snapshot(&job->scan,
				      (struct file_source){ job->path, &job->snapshot });
}

static void destroy_scan(struct job *base)
{
	struct scan_job *job = (struct scan_job *)base;

	catalog_scan_deinit(&job->scan);
	buffer_deinit(&job->snapshot);
	free(job->path);
	free(job);
}

/* Returns an errno. */
static int update_catalog(struct store_reader *reader, bool *has_changed)
{
	struct workers *opener = reader->dsos->workers.opener;
	uint64_t resource = resource_of(RESOURCE_STORE_CATALOG, 0), scans = reader->scans;

	if (!workers_accept(opener, resource))
		return ETIMEDOUT;
	char *path = xstrdup(reader->path);
	struct scan_job *job = xcopy(
		&(struct scan_job){ { scan, destroy_scan, path, resource }, path }, sizeof *job);

	catalog_begin_scan(&reader->catalog, &job->scan);
	if (!workers_call(opener, &job->job))
		return ETIMEDOUT;
	int problem = job->scan.problem;

	/* A query or another scan may have begun while this one waited. */
	if (!problem && !reader->is_in_use && scans == reader->scans++) {
		*has_changed = catalog_update(&reader->catalog, &job->scan);
		reader->snapshot = job->snapshot;
		job->snapshot = (struct buffer){ 0 };
	}
	destroy_scan(&job->job);
	return problem;
}

static bool refuse(const char *path, int problem, struct error *error)
{
	if (problem == EACCES)
		return fail(
			error,
			_("cannot read %s: %s; run heattop with sudo, or give the recorder --store-group"),
			path, strerror(problem));
	if (problem == EFBIG)
		return fail(error, _("%s is larger than 1 GiB, the limit for a snapshot"), path);
	return fail(error, _("cannot read %s: %s"), path,
		    database_problem_text(problem == ENODATA ? DATABASE_FOREIGN : problem));
}

struct store_reader *store_reader_open(const char *path, struct profile *profile,
				       struct dso_set *dsos, struct block_selection selection,
				       struct error *error)
{
	if (!parts_are_supported(error))
		return NULL;
	struct store_reader *reader =
		xcopy(&(struct store_reader){ xstrdup(path), .profile = profile, dsos, selection,
					      .blocks = INTERNER_OF(struct cached_block) },
		      sizeof *reader);
	int problem = update_catalog(reader, &(bool){ false });

	vec_foreach(file, &reader->catalog.files)
		if (file->outlines.problem &&
		    (!reader->catalog.blocks.count || file->outlines.problem == DATABASE_NEWER))
			problem = file->outlines.problem;
	if (!problem)
		return reader;
	refuse(path, problem, error);
	store_reader_close(reader);
	return NULL;
}

static void forget_names(struct store_reader *reader)
{
	vec_foreach(names, &reader->names) {
		free(names->path);
		names_deinit(&names->read.names);
		vec_free(&names->copies);
		vec_free(&names->locations);
	}
	vec_free(&reader->names);
}

static void forget_blocks(struct store_reader *reader)
{
	interner_foreach(struct cached_block, block, &reader->blocks)
		stored_slices_free(&block->slices);
	interner_clear(&reader->blocks);
	forget_names(reader);
	reader->cells = reader->first_bytes = 0;
}

void store_reader_close(struct store_reader *reader)
{
	if (!reader)
		return;
	forget_blocks(reader);
	catalog_deinit(&reader->catalog);
	/* A job that has stalled may still be reading it. */
	if (workers_accept(reader->dsos->workers.opener, resource_of(RESOURCE_STORE_BLOCKS, 0)))
		buffer_deinit(&reader->snapshot);
	free(reader->path);
	free(reader);
}

const struct catalog *store_reader_catalog(const struct store_reader *reader)
{
	return &reader->catalog;
}

bool store_reader_is_of_snapshot(const struct store_reader *reader)
{
	return reader->snapshot.length;
}

bool store_reader_refresh(struct store_reader *reader)
{
	bool has_changed = false;

	if (!reader->is_in_use && !store_reader_is_of_snapshot(reader))
		update_catalog(reader, &has_changed);
	return has_changed;
}

static size_t cached_bytes(const struct store_reader *reader)
{
	return profile_bytes(reader->profile) + reader->cells * sizeof(struct cell) +
	       reader->profile->stacks.limit * sizeof(struct stack_node) +
	       (reader->stored ? stored_names_bytes(reader->stored) : 0);
}

/* The DSOs stay while they are small, as a location on the screen is in one of them. */
static void empty_cache(struct store_reader *reader)
{
	CLEANUP(u64map_deinit) struct u64map of_reference = { 0 };

	forget_blocks(reader);
	profile_sweep(reader->profile, &(cell_vec){ 0 }, &of_reference);
	if (!reader->stored ||
	    stored_names_bytes(reader->stored) < reader->profile->settings.budget / 2)
		return;
	u64map_foreach(slot, &of_reference)
		dso_mark(dso_set_find(reader->dsos, slot->key & ~DATA_LOCATION));
	dso_set_sweep(reader->dsos);
	reader->stored = NULL;
}

/* What one query needs is never dropped at once, or each refresh would load it again. */
void store_reader_begin(struct store_reader *reader)
{
	reader->is_in_use = true;
	if (cached_bytes(reader) >
	    MAX(reader->profile->settings.budget, reader->first_bytes / 2 * 3))
		empty_cache(reader);
}

void store_reader_end(struct store_reader *reader)
{
	reader->is_in_use = false;
	if (!reader->first_bytes)
		reader->first_bytes = cached_bytes(reader);
}

static struct cached_names *names_of(struct store_reader *reader, const char *path)
{
	size_t bytes = 0;

	vec_foreach(names, &reader->names) {
		if (text_equal(names->path, path))
			return names;
		bytes += 2 * names_bytes(&names->read.names);
	}
	if (bytes > MOST_NAME_BYTES)
		forget_names(reader);
	vec_push(&reader->names, { xstrdup(path) });
	return &vec_last(&reader->names);
}

/* One block of a load. */
struct wanted_block {
	const struct catalog_block *block;
	struct cache_key key;
	uint64_t cells; /* of the slices that are wanted */
};

typedef VEC(struct wanted_block) wanted_vec;

struct load {
	struct store_reader *reader;
	struct loaded_slices *loaded;
	struct cached_names *names; /* of the file in hand */
	uint64_t allowance;
};

static uint32_t locate_site(struct key_copier *copier, uint32_t site, bool is_data)
{
	const struct load *load = copier->context;
	struct location location =
		stored_names_locate(load->reader->stored, &load->names->read.names, site,
				    &load->names->copies, is_data);

	return profile_location(copier->to, location.dso, location.offset);
}

/* An event that the catalog has no room for is dropped. */
static void renumber_events(struct slice *slice, const struct catalog *catalog,
			    const struct stored_run *run)
{
	cell_vec *cells = &slice->cells[MEASURE_SAMPLES];
	uint8_t places[MAX_EVENTS];
	size_t kept = 0;

	memset(places, UINT8_MAX, sizeof places);
	for (unsigned event = 0; event < catalog->event_count; event++) {
		int own = catalog_event_in_run(catalog, event, run);

		if (own >= 0)
			places[own] = (uint8_t)event;
		else
			slice->absent_events |= UINT64_C(1) << event;
	}
	vec_foreach(cell, cells)
		if ((cell->key.event = places[cell->key.event]) != UINT8_MAX)
			cells->items[kept++] = *cell;
	cells->count = kept;
}

static void import_block(struct load *load, const struct wanted_block *wanted,
			 struct block_order *order)
{
	struct store_reader *reader = load->reader;
	const struct catalog_block *listed = wanted->block;
	struct key_copier copier = {
		block_tables(&order->block), reader->profile,      locate_site,           load,
		listed->outline->run.id,     wanted->key.is_quick, load->names->locations
	};
	struct cached_block *cached =
		intern_entry(&reader->blocks, &wanted->key, sizeof wanted->key);

	cached->is_damaged = !order->is_intact || load->names->read.is_damaged;
	vec_foreach(stored, &order->block.slices) {
		struct span *span = &stored->slice.span;

		*span = (struct span){ span->from - listed->offset, span->to - listed->offset };
		/* Only a file that contradicts itself has such a slice. */
		if (span_overlap(*span, listed->span) != span->to - span->from)
			continue;
		renumber_events(&stored->slice, &reader->catalog, &listed->outline->run);
		key_copier_copy(&copier, &stored->slice);
		stored->slice.serial = ++reader->profile->last_serial;
		reader->cells += slice_cell_count(&stored->slice);
		vec_push(&cached->slices, *stored);
		*stored = (struct stored_slice){ 0 };
	}
	load->names->locations = copier.locations;
	copier.locations = (id_vec){ 0 };
	key_copier_deinit(&copier);
}

static void add_notice(string_vec *texts, const char *text)
{
	if (texts->count < MOST_NOTICES)
		string_vec_add_once(texts, text);
}

static void complain(struct loaded_slices *loaded, const char *path, int problem)
{
	auto_free char *text =
		xasprintf(_("Some of %s cannot be read: %s. All that is intact is shown."), path,
			  database_problem_text(problem));

	add_notice(&loaded->problems, text);
}

/* The blocks are of one file. One that the recorder has just removed is no problem. */
static void load_batch(struct load *load, const struct wanted_block *batch, size_t count)
{
	struct store_reader *reader = load->reader;
	struct workers *opener = reader->dsos->workers.opener;
	const char *path = batch->block->path;
	struct block_job *job = block_job_create(
		(struct file_source){ path, store_reader_is_of_snapshot(reader) ? &reader->snapshot
										: NULL },
		reader->selection);

	for (const struct wanted_block *wanted = batch; wanted < batch + count; wanted++)
		vec_push(&job->orders,
			 { wanted->block->number, wanted->block->outline->run.events.count,
			   wanted->key.detail });
	load->names = names_of(reader, path);
	job->names = load->names->read;
	load->names->read = (struct file_names){ 0 };
	job->allowance = MIN(load->allowance, MOST_BYTES_OF_JOB);
	load->allowance -= job->allowance;
	job->job.resource = resource_of(RESOURCE_STORE_BLOCKS, 0);
	bool is_accepted = workers_accept(opener, job->job.resource);

	if (!is_accepted || !workers_call(opener, &job->job)) {
		complain(load->loaded, path, ETIMEDOUT);
		if (!is_accepted)
			block_job_destroy(&job->job);
		return;
	}
	load->names->read = job->names;
	job->names = (struct file_names){ 0 };
	load->allowance += job->allowance;
	if (job->problem && job->problem != ENOENT)
		complain(load->loaded, path, job->problem);
	for (size_t i = 0; i < count && !job->problem; i++)
		import_block(load, &batch[i], &job->orders.items[i]);
	block_job_destroy(&job->job);
}

static void load_missing(struct load *load, const wanted_vec *wanted)
{
	struct store_reader *reader = load->reader;
	size_t limit = MAX(8 * reader->profile->settings.budget, LEAST_MEMORY_LIMIT);
	wanted_vec missing = { 0 };

	vec_foreach(block, wanted)
		if (!interner_find(&reader->blocks, &block->key, sizeof block->key))
			vec_push(&missing, *block);
	for (size_t first = 0, end = 0; first < missing.count; first = end) {
		const char *path = missing.items[first].block->path;

		if (cached_bytes(reader) > limit) {
			complain(load->loaded, path, ENOMEM);
			break;
		}
		for (uint64_t cells = 0; end < missing.count && cells < CELLS_OF_JOB &&
					 missing.items[end].block->path == path;
		     end++)
			cells += missing.items[end].key.detail.summarises
					 ? SUMMARY_CELLS
					 : missing.items[end].block->cells;
		load_batch(load, &missing.items[first], end - first);
	}
	vec_free(&missing);
}

/* Sets the part of the block that is wanted, and returns its cells. */
static uint64_t choose_slices(struct wanted_block *wanted, const struct load_request *request)
{
	const struct catalog_block *block = wanted->block;
	struct block_detail *detail = &wanted->key.detail;
	uint64_t cells = 0;

	detail->merges = true;
	for (size_t i = 0; i < COUNT_OF(request->spans); i++) {
		struct span span = request->spans[i];
		uint64_t overlap = span_overlap(block->span, span);

		if (overlap)
			detail->spans[i] =
				(struct span){ MAX(span.from, block->span.from) + block->offset,
					       MIN(span.to, block->span.to) + block->offset };
		detail->merges &= !overlap || overlap == span_length(block->span);
	}
	vec_foreach(slice, &block->outline->slices)
		if (span_holds_middle(detail->spans[0], slice->span) ||
		    span_holds_middle(detail->spans[1], slice->span))
			cells += slice->cells;
	return cells;
}

/* A share is a power of two, so that a window that moves can keep most of its blocks. */
static void choose_detail(struct wanted_block *wanted, const struct load_request *request,
			  uint64_t all_cells, size_t blocks)
{
	struct block_detail *detail = &wanted->key.detail;
	uint64_t share = UINT64_C(1)
			 << highest_bit(MAX(request->most_cells / blocks, LEAST_CELLS_OF_BLOCK));
	uint64_t of_summary = UINT64_C(2) * SUMMARY_CELLS;

	if (all_cells <= request->most_cells || wanted->cells <= share) {
		detail->most_cells = wanted->cells;
		detail->merges = false;
		return;
	}
	detail->summarises = detail->merges && (request->prefers_summaries || share <= of_summary);
	detail->most_cells = detail->summarises ? MIN(share, of_summary) : share;
}

static void plan_load(const struct catalog *catalog, const struct load_request *request,
		      wanted_vec *wanted)
{
	uint64_t cells = 0;

	vec_foreach(block, &catalog->blocks) {
		if ((!span_overlap(block->span, request->spans[0]) &&
		     !span_overlap(block->span, request->spans[1])) ||
		    (request->event >= 0 && catalog_event_in_run(catalog, (unsigned)request->event,
								 &block->outline->run) < 0))
			continue;
		const uint64_t version[] = { block->id, block->offset, block->outline->is_aged };
		struct wanted_block one = { block,
					    { hash_bytes(version, sizeof version),
					      .is_quick = request->is_quick } };

		cells += one.cells = choose_slices(&one, request);
		vec_push(wanted, one);
	}
	vec_foreach(one, wanted)
		choose_detail(one, request, cells, wanted->count);
}

static void list_block(struct store_reader *reader, const struct wanted_block *wanted,
		       struct loaded_slices *loaded)
{
	uint32_t id = interner_find(&reader->blocks, &wanted->key, sizeof wanted->key);
	const struct cached_block *cached = id ? interner_at(&reader->blocks, id) : NULL;
	struct profile_snapshot *snapshot = &loaded->snapshot;

	if (!cached)
		return;
	if (cached->is_damaged)
		complain(loaded, wanted->block->path, DATABASE_DAMAGED);
	vec_foreach(notice, &wanted->block->outline->notices)
		add_notice(&loaded->notices, *notice);
	vec_foreach(stored, &cached->slices) {
		if (snapshot->slices.count &&
		    stored->slice.span.from < vec_last(&snapshot->slices).span.to)
			continue;
		vec_push(&snapshot->slices, stored->slice);
		stored_slice_list_conditions(stored, &loaded->conditions);
	}
}

void store_reader_load(struct store_reader *reader, const struct load_request *request,
		       struct loaded_slices *loaded)
{
	struct load load = { reader, loaded, .allowance = MOST_BYTES_READ };
	struct profile_snapshot *snapshot = &loaded->snapshot;
	wanted_vec wanted = { 0 };

	*loaded = (struct loaded_slices){ { .reference = &reader->profile->reference,
					    .intervals = { { .since = FOREVER },
							   { .since = FOREVER } },
					    .is_stored = true } };
	if (!reader->stored)
		reader->stored = stored_names_create(reader->dsos);
	vec_foreach(file, &reader->catalog.files)
		if (file->outlines.problem)
			complain(loaded, file->path, file->outlines.problem);
	plan_load(&reader->catalog, request, &wanted);
	load_missing(&load, &wanted);
	vec_foreach(one, &wanted)
		list_block(reader, one, loaded);
	vec_free(&wanted);
	uint64_t end = MAX(reader->catalog.end,
			   snapshot->slices.count ? vec_last(&snapshot->slices).span.to : 0);

	vec_push(&snapshot->slices, { { end, end } });
}

void loaded_slices_deinit(struct loaded_slices *loaded)
{
	vec_free(&loaded->snapshot.slices);
	conditions_deinit(&loaded->conditions);
	string_vec_free(&loaded->notices);
	string_vec_free(&loaded->problems);
}
