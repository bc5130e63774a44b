#include "dso/positions.h"

#include "base/i18n.h"
#include "base/log.h"
#include "debuginfo/debuginfod.h"
#include "dso/dso_set.h"
#include "dso/kind.h"

#include <assert.h>
#include <errno.h>

enum {
	POSITION_BYTES = 200, /* with its slot and its file's name */
	MANY_POSITIONS = 32768,
};

struct lookup {
	uint64_t offset, address;
	struct source_position *position;
};

struct positions_job {
	struct dso_job base;
	struct positions *positions;
	struct dwarf_source source;
	struct build_id build_id;
	struct dwarf_info *dwarf;
	VEC(struct lookup) lookups;

	int problem;               /* as of dwarf_info_load() */
	struct build_id shared_id; /* of the dwz file */
	char *downloaded_shared;   /* its path, if it came from debuginfod */
	struct download progress;
	/* Of the first split unit that could not be read: */
	int split_problem;
	char *split_path;
};

const struct source_position *positions_find(const struct positions *positions, uint64_t offset,
					     bool *pending)
{
	const struct source_position *position = u64map_get_pointer(&positions->known, offset);

	*pending |= !position && positions->has_dwarf;
	return position;
}

struct debug_search debug_search_for(const struct dso *dso, const struct file_access *access,
				     const char *downloaded)
{
	return (struct debug_search){
		.options = dso->set->options,
		.target_root = file_user_open_root(&access->file.user, dso->set->host),
		.path = access->file.path,
		.member = access->member.name,
		.downloaded = downloaded,
		.in_perf_cache = access->provider && !provider_is_live(access->provider),
	};
}

static struct debug_search begin_search(const struct positions_job *job)
{
	return debug_search_for(job->base.dso, &job->source.access, job->source.downloaded);
}

static void load_dwarf(struct positions_job *job)
{
	auto_close int own_fd = file_access_open(&job->source.access);
	CLEANUP(debug_search_deinit) struct debug_search search = begin_search(job);
	CLEANUP(elf_file_close) struct elf_file file = { 0 }, debug = { 0 };
	struct shared_link link = { "" };

	job->problem = EINVAL;
	if (!elf_file_open(&file, own_fd))
		return;
	auto_close int debug_fd = dwarf_info_present(&file) ? -1 : debug_file_find(&search, &file);
	int fd = debug_fd >= 0 ? debug_fd : own_fd;
	const char *path = search.found ? search.found : search.path;

	if (!elf_file_open(&debug, fd))
		return;
	log_info("reading the DWARF of %s", path);
	auto_close int shared =
		shared_link_read(&debug, &link)
			? debug_file_find_shared(&search, &link, path, job->downloaded_shared)
			: -1;

	job->shared_id = link.id;
	job->dwarf = dwarf_info_load(fd, shared);
	job->problem = job->dwarf ? 0 : errno;
	if (file_access_has_changed(&job->source.access, own_fd)) {
		dwarf_info_destroy(job->dwarf);
		job->dwarf = NULL;
		job->problem = EINVAL;
	}
}

struct split_attempt {
	struct dwarf_info *dwarf;
	uint64_t address;
	int problem; /* the most telling so far */
};

static int read_split_file(void *context, const struct elf_file *file)
{
	struct split_attempt *attempt = context;
	int problem = dwarf_info_add_split_file(attempt->dwarf, attempt->address, file);

	if (problem == ENOTSUP || problem == EFBIG)
		attempt->problem = problem;
	return problem;
}

static void load_split_unit(struct positions_job *job, uint64_t address)
{
	const struct skeleton *skeleton = dwarf_info_next_skeleton(job->dwarf, address);

	if (!skeleton)
		return;
	CLEANUP(debug_search_deinit) struct debug_search search = begin_search(job);
	struct split_attempt attempt = { job->dwarf, address, ENOENT };

	if (debug_file_read_split(&search, &job->build_id, skeleton,
				  (struct split_reader){ read_split_file, &attempt })) {
		log_debug("read the split DWARF in %s", search.found);
	} else if (!job->split_problem) {
		bool is_stale = attempt.problem == ENOENT && search.refused;

		job->split_problem = is_stale ? ESTALE : attempt.problem;
		job->split_path = xstrdup(is_stale ? search.refused : skeleton->name);
	}
}

static void look_up(struct job *base)
{
	struct positions_job *job = (struct positions_job *)base;
	const _Atomic bool *cancelled = workers_cancelled(job->base.dso->set->workers.loader);

	if (!job->dwarf)
		load_dwarf(job);
	vec_foreach(lookup, &job->lookups) {
		if (!job->dwarf || *cancelled)
			break;
		load_split_unit(job, lookup->address);
		dwarf_info_look_up(job->dwarf, lookup->address, lookup->position);
	}
}

static void fetch_shared(struct job *base)
{
	struct positions_job *job = (struct positions_job *)base;

	job->downloaded_shared = debuginfod_fetch(&job->shared_id, NULL, &job->progress);
	log_info("debuginfod, for the dwz file of %s: %s", base->subject,
		 strerror(job->downloaded_shared ? 0 : errno));
}

/* A job that lacked the dwz file goes to the fetcher, and with that file back to the loader. */
static bool pass_on(struct positions_job *job)
{
	const struct dso_workers *workers = &job->base.dso->set->workers;
	struct job *base = &job->base.job;
	bool has_fetched = base->run == fetch_shared;

	job->positions->download = NULL;
	if (has_fetched && job->downloaded_shared) {
		base->run = look_up;
		base->resource = file_access_resource(&job->source.access);
		workers_submit(workers->loader, base);
		return true;
	}
	if (has_fetched || job->downloaded_shared || job->problem != ENOENT ||
	    !job->shared_id.size || !debuginfod_is_configured() ||
	    !workers_accept(workers->fetcher, 0))
		return false;
	base->run = fetch_shared;
	base->resource = 0;
	job->progress.cancelled = workers_cancelled(workers->fetcher);
	job->positions->download = &job->progress;
	workers_submit(workers->fetcher, base);
	return true;
}

static void explain_failure(struct dso *dso, const struct positions_job *job)
{
	if (job->problem == ENOTSUP || job->split_problem == ENOTSUP)
		notices_set(
			&dso->notices, "dwarf",
			N_("The DWARF of %s is compressed with zstd, and this heattop was built without it. Decompress it with objcopy --decompress-debug-sections."),
			dso->path);
	else if (job->problem == EFBIG || job->split_problem == EFBIG)
		notices_set(
			&dso->notices, "dwarf",
			N_("The DWARF of %s is over %zu MiB, so lines or inlined functions are missing."),
			dso->path, MAX_DWARF_SIZE / MIB);
	else if (job->problem == ENOENT)
		notices_set(
			&dso->notices, "dwarf",
			N_("The lines and inlined functions of %s are not shown: its DWARF lacks the dwz file with build id %s. Install that, give its directory with --debug-dir, or set DEBUGINFOD_URLS."),
			dso->path, build_id_format(&job->shared_id).text);
	else if (!job->dwarf)
		notices_set(
			&dso->notices, "dwarf",
			N_("The lines and inlined functions of %s are not shown: its DWARF is damaged or has gone."),
			dso->path);
	else if (job->split_problem == ESTALE)
		notices_set(
			&dso->notices, "dwarf",
			N_("Inlined functions of %s are missing, because the split DWARF in %s is from another build."),
			dso->path, job->split_path);
	else if (job->split_problem)
		notices_set(
			&dso->notices, "dwarf",
			N_("Inlined functions of %s are missing, because its split DWARF in %s was not found. Put that file, or the .dwp package, beside it or in a --debug-dir."),
			dso->path, job->split_path);
}

static void take_positions(struct job *base)
{
	struct positions_job *job = (struct positions_job *)base;
	struct positions *positions = job->positions;
	struct dso *dso = job->base.dso;

	if (pass_on(job))
		return;
	vec_foreach(lookup, &job->lookups)
		u64map_set_pointer(&positions->known, lookup->offset, lookup->position);
	positions->dwarf = job->dwarf;
	positions->has_dwarf = job->dwarf;
	positions->running = false;
	positions->looked_up_at = clock_now();
	explain_failure(dso, job);
	dso->set->names_version++;
	vec_free(&job->lookups);
	free(job->downloaded_shared);
	free(job->split_path);
	dso_job_free(&job->base);
}

void positions_load(struct positions *positions, struct dso *dso, const struct u64map *offsets,
		    const struct dwarf_source *source)
{
	if (positions->running || !positions->has_dwarf || !offsets->count)
		return;
	/* Once all of the DWARF is in memory, nothing can hang. */
	uint64_t resource = positions->dwarf && !dwarf_info_is_split(positions->dwarf)
				    ? 0
				    : file_access_resource(&source->access);
	struct positions_job job = {
		{ { look_up, take_positions, source->access.file.path, resource }, dso },
		positions,
		*source,
		dso->build_id,
		positions->dwarf
	};

	if (!workers_accept(dso->set->workers.loader, resource))
		return;
	u64map_foreach(slot, offsets) {
		uint64_t address = source->layout ? 0 : slot->key - source->bias;

		if (source->layout)
			elf_layout_address(source->layout, slot->key, &address);
		if (!u64map_get(&positions->known, slot->key))
			vec_push(&job.lookups, { slot->key, address,
						 xcalloc(1, sizeof(struct source_position)) });
	}
	positions->dwarf = NULL;
	positions->running = true;
	workers_submit(dso->set->workers.loader, dso_job_create(&job.base, sizeof job));
}

void positions_keep_only(struct positions *positions, const struct u64map *offsets)
{
	struct u64map kept = { 0 };

	assert(!positions->running);
	u64map_foreach(slot, &positions->known) {
		if (u64map_get(offsets, slot->key))
			u64map_set_pointer(&kept, slot->key, slot->pointer);
		else
			source_position_destroy(slot->pointer);
	}
	u64map_deinit(&positions->known);
	positions->known = kept;
	dwarf_info_destroy(positions->dwarf);
	positions->dwarf = NULL;
}

void positions_release(struct positions *positions, uint64_t unused_since)
{
	if (positions->running)
		return;
	if (positions->known.count > MANY_POSITIONS) {
		positions_deinit(positions);
	} else if (positions->looked_up_at < unused_since) {
		dwarf_info_destroy(positions->dwarf);
		positions->dwarf = NULL;
	}
}

void positions_deinit(struct positions *positions)
{
	positions_keep_only(positions, &(struct u64map){ 0 });
}

size_t positions_bytes(const struct positions *positions)
{
	return dwarf_info_bytes(positions->dwarf) + positions->known.count * POSITION_BYTES;
}
