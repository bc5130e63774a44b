#include "dso/positions.h"

#include "base/i18n.h"
#include "base/log.h"
#include "dso/dso_set.h"
#include "dso/kind.h"

#include <assert.h>

enum {
	POSITION_BYTES = 200 /* with its slot and its file's name */
};

struct lookup {
	uint64_t offset, address;
	struct source_position *position;
};

struct positions_job {
	struct dso_job base;
	struct positions *positions;
	struct dwarf_source source;
	struct dwarf_info *dwarf;
	VEC(struct lookup) lookups;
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
		.downloaded = downloaded,
		.in_perf_cache = access->provider && !provider_is_live(access->provider),
	};
}

static struct dwarf_info *load_dwarf(const struct positions_job *job)
{
	auto_close int own_fd = file_access_open(&job->source.access);
	CLEANUP(debug_search_deinit)
	struct debug_search search =
		debug_search_for(job->base.dso, &job->source.access, job->source.downloaded);
	CLEANUP(elf_file_close) struct elf_file file = { 0 }, debug = { 0 };

	if (!elf_file_open(&file, own_fd))
		return NULL;
	auto_close int debug_fd = dwarf_info_present(&file) ? -1 : debug_file_find(&search, &file);
	int fd = debug_fd >= 0 ? debug_fd : own_fd;
	const char *path = search.found ? search.found : search.path;

	if (!elf_file_open(&debug, fd))
		return NULL;
	log_info("reading the DWARF of %s", path);
	auto_close int shared = debug_file_find_shared(&search, &debug, path);

	return dwarf_info_load(fd, shared);
}

static void look_up(struct job *base)
{
	struct positions_job *job = (struct positions_job *)base;
	const _Atomic bool *cancelled = workers_cancelled(job->base.dso->set->workers.loader);

	if (!job->dwarf)
		job->dwarf = load_dwarf(job);
	vec_foreach(lookup, &job->lookups)
		if (job->dwarf && !*cancelled)
			dwarf_info_look_up(job->dwarf, lookup->address, lookup->position);
}

static void take_positions(struct job *base)
{
	struct positions_job *job = (struct positions_job *)base;
	struct positions *positions = job->positions;
	struct dso *dso = job->base.dso;

	vec_foreach(lookup, &job->lookups)
		u64map_set_pointer(&positions->known, lookup->offset, lookup->position);
	vec_free(&job->lookups);
	positions->dwarf = job->dwarf;
	positions->has_dwarf = job->dwarf;
	positions->running = false;
	if (!job->dwarf)
		notices_set(
			&dso->notices, "dwarf",
			N_("The lines and inlined functions of %s are not shown: its DWARF is damaged, has gone, lacks its dwz file, or is over %zu MiB."),
			dso->path, MAX_DWARF_SIZE / MIB);
	dso->set->names_version++;
	dso_job_free(&job->base);
}

void positions_load(struct positions *positions, struct dso *dso, const struct u64map *offsets,
		    const struct dwarf_source *source)
{
	if (positions->running || !positions->has_dwarf || !offsets->count)
		return;
	/* Once the DWARF is in memory, nothing can hang. */
	uint64_t resource = positions->dwarf ? 0 : file_access_resource(&source->access);
	struct positions_job job = {
		{ { look_up, take_positions, source->access.file.path, resource }, dso },
		positions,
		*source,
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

void positions_deinit(struct positions *positions)
{
	positions_keep_only(positions, &(struct u64map){ 0 });
}

size_t positions_bytes(const struct positions *positions)
{
	return dwarf_info_bytes(positions->dwarf) + positions->known.count * POSITION_BYTES;
}
