#include "dso/dso_load.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "debuginfo/debug_file.h"
#include "debuginfo/debuginfod.h"
#include "dso/dso_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

/* What every job here has. Its `run` reads only the DSO's kind, origin and path. */
struct dso_job {
	struct old_job job;
	struct dso_set *set;
	struct dso *dso;
	int fd;
	struct file_user user;
	char *downloaded;
};

static void submit(struct worker *worker, struct dso_job *job, struct dso_set *set, struct dso *dso)
{
	job->set = set;
	job->dso = dso;
	job->fd = dso->fd >= 0 ? fcntl(dso->fd, F_DUPFD_CLOEXEC, 0) : -1;
	job->user = dso->file.user;
	job->downloaded = dso->downloaded_path ? xstrdup(dso->downloaded_path) : NULL;
	dso->jobs++;
	worker_submit(worker, &job->job);
}

static void release(struct dso_job *job)
{
	job->dso->jobs--;
	close_fd(&job->fd);
	free(job->downloaded);
	free(job);
}

static struct debug_search begin_search(const struct dso_job *job)
{
	return (struct debug_search){
		.options = job->set->options,
		.target_root = file_user_open_root(&job->user, job->set->host),
		.path = job->dso->file.path,
		.downloaded = job->downloaded,
		.in_perf_cache = job->dso->origin,
	};
}

struct symbols_job {
	struct dso_job base;
	struct debug_search search;
	struct elf_symbols symbols;
	struct frame_section debug_frame; /* owns its bytes */
	struct symtab variables;
	bool has_dwarf;
};

static void read_symbols(struct old_job *base)
{
	struct symbols_job *job = (struct symbols_job *)base;
	CLEANUP(elf_file_close) struct elf_file file = { 0 }, debug = { 0 };

	if (!elf_file_open(&file, job->base.fd))
		return;
	job->search = begin_search(&job->base);
	job->has_dwarf = dwarf_info_present(&file);
	auto_close int debug_fd = job->has_dwarf ? -1 : debug_file_find(&job->search, &file);

	close_fd(&job->search.target_root); /* the job may wait long to be finished */
	if (debug_fd >= 0 && elf_file_open(&debug, debug_fd)) {
		job->has_dwarf = dwarf_info_present(&debug);
		if (job->base.set->unwinding && frame_section_find_debug(&debug, &job->debug_frame))
			job->debug_frame.bytes =
				xcopy(job->debug_frame.bytes, job->debug_frame.size);
	}
	elf_symbols_read(&job->symbols, &file, debug.elf ? &debug : NULL);
	if (job->base.set->options->variables)
		elf_variables_read(&job->variables, &file, debug.elf ? &debug : NULL);
	if (job->base.dso->kind == DSO_VDSO)
		elf_symbols_follow_jumps(&job->symbols, &file);
}

static void take_symbols(struct old_job *base)
{
	struct symbols_job *job = (struct symbols_job *)base;
	struct dso *dso = job->base.dso;

	if (job->search.refused && !job->search.found)
		notices_set(
			job->base.set->notices, job->search.refused,
			N_("The debug file %s is not used, because it is from another build than %s."),
			job->search.refused, dso->file.path);
	if (dso->cfi)
		cfi_add_debug_frame(dso->cfi, &job->debug_frame);
	if (job->symbols.source >= dso->symbols.source) {
		elf_symbols_deinit(&dso->symbols);
		symtab_deinit(&dso->variables);
		dso->symbols = job->symbols;
		dso->variables = job->variables;
	} else {
		elf_symbols_deinit(&job->symbols);
		symtab_deinit(&job->variables);
	}
	free(dso->debug_path);
	dso->debug_path = job->search.found;
	dso->has_dwarf = job->has_dwarf;
	dso->state = DSO_LOADED;
	job->search.found = NULL;
	debug_search_deinit(&job->search);
	free((void *)job->debug_frame.bytes);
	release(&job->base);
}

void dso_load_symbols(struct dso_set *set, struct dso *dso)
{
	if (dso_open_file(set, dso) < 0)
		return;
	struct symbols_job *job = xcalloc(1, sizeof *job);

	job->search.target_root = -1;

	job->base.job = (struct old_job){ read_symbols, take_symbols };
	if (dso->state != DSO_LOADED)
		dso->state = DSO_LOADING;
	submit(&set->loader, &job->base, set, dso);
}

void dso_await_symbols(struct dso_set *set, struct dso *dso)
{
	uint64_t deadline = clock_now() + 250 * MILLISECOND;

	while (!dso->awaited && dso->state == DSO_LOADING && clock_now() < deadline)
		if (!dso_set_collect(set))
			poll(&(struct pollfd){ set->loader.done.fd, POLLIN }, 1,
			     clock_timeout(deadline));
	dso->awaited = true;
}

struct place_request {
	uint64_t offset, address;
	struct source_position *place;
};

struct places_job {
	struct dso_job base;
	struct dwarf_info *dwarf;
	VEC(struct place_request) requests;
};

static struct dwarf_info *load_dwarf(const struct dso_job *job)
{
	CLEANUP(debug_search_deinit) struct debug_search search = begin_search(job);
	CLEANUP(elf_file_close) struct elf_file file = { 0 }, debug = { 0 };

	if (!elf_file_open(&file, job->fd))
		return NULL;
	auto_close int debug_fd = dwarf_info_present(&file) ? -1 : debug_file_find(&search, &file);
	int fd = debug_fd >= 0 ? debug_fd : job->fd;

	if (!elf_file_open(&debug, fd))
		return NULL;
	auto_close int shared =
		debug_file_find_shared(&search, &debug, search.found ? search.found : search.path);

	return dwarf_info_load(fd, shared);
}

static void read_places(struct old_job *base)
{
	struct places_job *job = (struct places_job *)base;

	if (!job->dwarf)
		job->dwarf = load_dwarf(&job->base);
	vec_foreach(request, &job->requests)
		if (job->dwarf && !job->base.set->loader.stopping)
			dwarf_info_look_up(job->dwarf, request->address, request->place);
}

static void take_places(struct old_job *base)
{
	struct places_job *job = (struct places_job *)base;
	struct dso *dso = job->base.dso;

	vec_foreach(request, &job->requests)
		u64map_set_pointer(&dso->places, request->offset, request->place);
	vec_free(&job->requests);
	dso->dwarf = job->dwarf;
	dso->has_dwarf = job->dwarf;
	dso->places_running = false;
	if (!job->dwarf)
		notices_set(
			job->base.set->notices, dso->file.path,
			N_("The lines and inlined functions of %s are not shown: its DWARF is damaged, has gone, lacks its dwz file, or is over %zu MiB."),
			dso->file.path, MAX_DWARF_SIZE / MIB);
	release(&job->base);
}

void dso_load_places(struct dso_set *set, struct dso *dso)
{
	if (dso->places_running || !dso->places_wanted.count)
		return;
	struct places_job *job = xcalloc(1, sizeof *job);

	vec_foreach(offset, &dso->places_wanted) {
		uint64_t address = 0;

		dso_elf_address(dso, *offset, &address);
		vec_push(&job->requests,
			 { *offset, address, xcalloc(1, sizeof(struct source_position)) });
	}
	vec_free(&dso->places_wanted);
	if (!dso->dwarf)
		dso_open_file(set, dso);
	job->base.job = (struct old_job){ read_places, take_places };
	job->dwarf = dso->dwarf;
	dso->dwarf = NULL;
	dso->places_running = true;
	submit(&set->loader, &job->base, set, dso);
}

struct download_job {
	struct dso_job base;
	struct build_id build_id;
	struct download progress;
	char *path;
	int problem;
};

static void download(struct old_job *base)
{
	struct download_job *job = (struct download_job *)base;

	job->path = debuginfod_fetch(&job->build_id, NULL, &job->progress);
	job->problem = errno;
}

static void take_download(struct old_job *base)
{
	struct download_job *job = (struct download_job *)base;
	struct dso_set *set = job->base.set;
	struct dso *dso = job->base.dso;

	vec_remove(&set->downloads, 0, 1);
	dso->remote = job->path ? REQUEST_DONE : REQUEST_FAILED;
	dso->downloaded_path = job->path;
	if (job->path)
		dso_load_symbols(set, dso);
	else if (job->problem != ENOENT)
		notices_set(set->notices, "debuginfod",
			    N_("debuginfod failed for %s: %s. Check DEBUGINFOD_URLS."), dso->name,
			    strerror(job->problem));
	release(&job->base);
}

void dso_download(struct dso_set *set, struct dso *dso)
{
	if (dso->remote != REQUEST_NOT_MADE || !dso->build_id.size || dso->debug_path ||
	    !debuginfod_is_configured())
		return;
	struct download_job *job = xcalloc(1, sizeof *job);

	job->base.job = (struct old_job){ download, take_download };
	job->build_id = dso->build_id;
	job->progress.cancelled = &set->fetcher.stopping;
	dso->remote = REQUEST_RUNNING;
	vec_push(&set->downloads, job);
	submit(&set->fetcher, &job->base, set, dso);
	close_fd(&job->base.fd); /* it takes too long to hold a mount for */
}

void dso_describe_downloads(const struct dso_set *set, string_vec *notices)
{
	vec_foreach(job, &set->downloads)
		vec_push(
			notices,
			xasprintf(
				_("Fetching the debug file of %s from debuginfod: %.1f of %.1f MiB."),
				(*job)->base.dso->name, (double)(*job)->progress.received / MIB,
				(double)(*job)->progress.expected / MIB));
}
