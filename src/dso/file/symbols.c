#include "dso/file/symbols.h"

#include "base/i18n.h"
#include "base/log.h"
#include "debuginfo/debuginfod.h"
#include "os/safe_open.h"

#include <errno.h>

#define LONGEST_WAIT (250 * MILLISECOND)

struct symbols_job {
	struct dso_job base;
	struct file_access access;
	int handle;
	const char *downloaded;
	bool wants_debug_frame, wants_variables, is_vdso;

	int problem; /* an errno; if there is one, it has no results */
	struct debug_search search;
	struct elf_symbols symbols;
	struct symtab variables;
	struct frame_section debug_frame; /* owns its bytes */
	bool has_dwarf;
};

static void discard_results(struct symbols_job *job)
{
	elf_symbols_deinit(&job->symbols);
	symtab_deinit(&job->variables);
	free((void *)job->debug_frame.bytes);
	job->symbols = (struct elf_symbols){ 0 };
	job->debug_frame = (struct frame_section){ 0 };
}

static void read_symbols(struct job *base)
{
	struct symbols_job *job = (struct symbols_job *)base;
	auto_close int fd =
		job->handle >= 0 ? open_by_handle(job->handle) : file_access_open(&job->access);
	CLEANUP(elf_file_close) struct elf_file file = { 0 }, debug = { 0 };

	if (!elf_file_open(&file, fd)) {
		job->problem = fd < 0 ? errno : ESTALE;
		return;
	}
	job->search = debug_search_for(job->base.dso, &job->access, job->downloaded);
	job->has_dwarf = dwarf_info_present(&file);
	auto_close int debug_fd = job->has_dwarf ? -1 : debug_file_find(&job->search, &file);

	close_fd(&job->search.target_root); /* the job may wait long to be finished */
	if (debug_fd >= 0 && elf_file_open(&debug, debug_fd)) {
		job->has_dwarf = dwarf_info_present(&debug);
		if (job->wants_debug_frame && frame_section_find_debug(&debug, &job->debug_frame))
			job->debug_frame.bytes =
				xcopy(job->debug_frame.bytes, job->debug_frame.size);
	}
	elf_symbols_read(&job->symbols, &file, debug.elf ? &debug : NULL);
	if (job->wants_variables)
		elf_variables_read(&job->variables, &file, debug.elf ? &debug : NULL);
	if (job->is_vdso)
		elf_symbols_follow_jumps(&job->symbols, &file);
	if (file_access_has_changed(&job->access, fd)) {
		job->problem = ESTALE;
		discard_results(job);
	}
	log_info("%s has %zu symbols, from %s", base->subject, job->symbols.named.symbols.count,
		 job->search.found ? job->search.found : "the file itself");
}

static void keep_better_symbols(struct file_dso *file, struct symbols_job *job)
{
	bool is_better = job->symbols.source >= file->symbols.source;

	elf_symbols_deinit(is_better ? &file->symbols : &job->symbols);
	if (is_better)
		file->symbols = job->symbols;
	is_better = job->wants_variables && (is_better || !file->has_read_variables);
	symtab_deinit(is_better ? &file->variables : &job->variables);
	if (is_better)
		file->variables = job->variables;
	file->has_read_variables |= job->wants_variables;
}

static void take_symbols(struct job *base)
{
	struct symbols_job *job = (struct symbols_job *)base;
	struct dso *dso = job->base.dso;
	struct file_dso *file = as_file(dso);

	if (job->search.found)
		notices_end(&dso->notices, "debug file", 0);
	else if (job->search.refused)
		notices_set(
			&dso->notices, "debug file",
			N_("The debug file %s is not used, because it is from another build than %s."),
			job->search.refused, dso->path);
	if (file->tables.cfi)
		cfi_add_debug_frame(file->tables.cfi, &job->debug_frame);
	if (file->state == FILE_LOADING)
		file->symbols_problem = job->problem;
	keep_better_symbols(file, job);
	free(file->debug_path);
	file->debug_path = job->search.found;
	file->positions.has_dwarf = job->has_dwarf;
	file->state = FILE_LOADED;
	file->symbols_job = NULL;
	dso->set->names_version++;

	job->search.found = NULL;
	debug_search_deinit(&job->search);
	free((void *)job->debug_frame.bytes);
	close_fd(&job->handle);
	dso_job_free(&job->base);
}

static void start_loading(struct file_dso *file, int handle)
{
	struct dso *dso = &file->base;
	struct symbols_job job = {
		{ { read_symbols, take_symbols, dso->path, file_resource(file) }, dso },
		file->access,
		handle,
		file->downloaded_path,
		dso->set->unwinding,
		file->wants_variables || dso->set->options->variables,
		file->is_vdso,
		.search.target_root = -1,
	};

	file->symbols_job = dso_job_create(&job.base, sizeof job);
	workers_submit(dso->set->workers.loader, file->symbols_job);
}

void file_load_symbols(struct file_dso *file, int handle)
{
	if (!workers_accept(file->base.set->workers.loader, file_resource(file))) {
		close_fd(&handle);
		return;
	}
	file->state = FILE_LOADING;
	start_loading(file, handle);
}

void file_load_variables(struct file_dso *file)
{
	file->wants_variables = true;
	if (file_awaits_variables(file) && !file->symbols_job && !file->download &&
	    workers_accept(file->base.set->workers.loader, file_resource(file)))
		start_loading(file, -1);
}

void file_await_symbols(struct dso *dso)
{
	struct file_dso *file = as_file(dso);
	struct job *job = file->symbols_job;

	if (file->awaited || file->state != FILE_LOADING)
		return;
	file->awaited = true;
	workers_hurry(dso->set->workers.loader, job);
	if (workers_await(dso->set->workers.loader, job, LONGEST_WAIT))
		take_symbols(job);
}

struct download_job {
	struct dso_job base;
	struct build_id build_id;
	struct download progress;
	char *path;
	int problem;
};

static void download(struct job *base)
{
	struct download_job *job = (struct download_job *)base;

	job->path = debuginfod_fetch(&job->build_id, NULL, &job->progress);
	job->problem = job->path ? 0 : errno;
	log_info("debuginfod, for %s: %s", base->subject, strerror(job->problem));
}

static void take_download(struct job *base)
{
	struct download_job *job = (struct download_job *)base;
	struct dso *dso = job->base.dso;
	struct file_dso *file = as_file(dso);

	file->download = NULL;
	file->downloaded_path = job->path;
	if (job->path)
		start_loading(file, -1);
	else if (job->problem && job->problem != ENOENT)
		notices_set(&dso->notices, "debuginfod",
			    N_("debuginfod failed for %s: %s. Check DEBUGINFOD_URLS."), dso->name,
			    strerror(job->problem));
	dso->set->names_version++;
	dso_job_free(&job->base);
}

bool file_may_download(const struct dso *dso)
{
	const struct file_dso *file = as_file(dso);

	return file->state == FILE_LOADED && !file->asked_server && dso->build_id.size &&
	       !file->debug_path && debuginfod_is_configured();
}

void file_download(struct file_dso *file)
{
	struct dso *dso = &file->base;
	struct workers *fetcher = dso->set->workers.fetcher;
	struct download_job plan = { { { download, take_download, dso->path }, dso },
				     dso->build_id,
				     { workers_cancelled(fetcher) } };

	if (!file_may_download(dso) || !workers_accept(fetcher, 0))
		return;
	struct download_job *job = dso_job_create(&plan.base, sizeof plan);

	file->asked_server = true;
	file->download = &job->progress;
	workers_submit(fetcher, &job->base.job);
}
