#include "dso/sources.h"

#include "base/log.h"
#include "base/text.h"
#include "debuginfo/debuginfod.h"
#include "dso/dso_set.h"
#include "dso/kind.h"
#include "os/path_walk.h"
#include "os/safe_open.h"

#include <ctype.h>
#include <errno.h>

struct source_job {
	struct dso_job base;
	const struct dso_set *set; /* of which `run` reads only what never changes */
	struct source_file *file;  /* likewise */
	struct source_context context;
	struct build_id build_id;
	struct user_id reader;
	struct source_file result;
	char *directory; /* the context's, copied */
};

static const char *without_levels(const char *path, size_t levels)
{
	for (const char *slash; levels && (slash = strchr(path + (*path == '/'), '/')); levels--)
		path = slash;
	return path;
}

static int open_as_reader(const struct source_job *job, int root, const char *path)
{
	struct own_rights own;
	int fd = -1, problem = EACCES;

	if (rights_give_up(&own, job->reader)) {
		fd = open_regular_in(root, path);
		problem = errno;
	}
	rights_regain(&own);
	errno = problem;
	return fd;
}

/* A module of JavaScript is known by a URL. Any other path is returned as it is. Free it. */
static char *path_of_url(const char *url)
{
	const char *at = text_after(url, "file://");
	struct buffer path = { 0 };

	if (!at || *at != '/')
		return xstrdup(url);
	for (; *at && *at != '?' && *at != '#'; at++) {
		char byte = *at;

		if (byte == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			byte = (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 2;
		}
		buffer_append(&path, &byte, 1);
	}
	return buffer_take(&path);
}

static int open_below(const struct source_job *job, int root, const char *directory,
		      const char *path)
{
	auto_free char *whole = xasprintf("%s/%s", directory, path);
	int fd = open_as_reader(job, root, whole);

	for (const char *const *folder = job->context.folders;
	     fd < 0 && errno == ENOENT && *path != '/' && folder && *folder; folder++) {
		auto_free char *deeper = xasprintf("%s/%s/%s", directory, *folder, path);

		fd = open_as_reader(job, root, deeper);
		errno = fd < 0 && errno == ENOTDIR ? ENOENT : errno;
	}
	return fd;
}

static int open_source(const struct source_job *job)
{
	const struct symbol_options *options = job->set->options;
	auto_free char *path = path_of_url(job->file->path);
	auto_close int prefix = options->source_prefix ? open_root(options->source_prefix) : -1;
	auto_close int root = file_user_open_root(&job->context.user, job->set->host);
	int fd = prefix >= 0 ? open_below(job, prefix, "",
					  without_levels(path, options->stripped_levels))
			     : -1;

	if (prefix < 0 && job->context.only_below_prefix)
		errno = SOURCE_NEEDS_PREFIX;
	if (fd >= 0 || (prefix >= 0 && errno == EACCES) || job->context.only_below_prefix)
		return fd;
	if (root < 0)
		root = open_root("/");
	if (*path == '/' || job->directory)
		return open_below(job, root, *path == '/' ? "" : job->directory, path);
	/* A build that hid its directory may still be where we are. */
	auto_free char *here = getcwd(NULL, 0);

	return open_below(job, root, here ? here : "", path);
}

/* Whoever could have chosen the path: the user who runs the code, first ran it, or owns it. */
static struct user_id choose_reader(const struct source_job *job)
{
	struct task_status status;

	if (procfs_status(job->set->host, job->context.user.tid, &status) && status.uid)
		return (struct user_id){ status.uid, status.effective_gid };
	return job->context.owner;
}

static void read_here(struct job *base)
{
	struct source_job *job = (struct source_job *)base;
	struct source_file *result = &job->result;

	job->reader = choose_reader(job);
	auto_close int fd = open_source(job);

	result->problem = fd < 0 ? errno : source_text_read(&result->text, fd);
	result->newer = fd >= 0 && job->context.built_at &&
			file_stamp_of(fd).modified > job->context.built_at;
	if (result->problem == EACCES && geteuid() == 0)
		result->denied = user_name(job->reader.uid);
	log_debug("source %s: %s", job->file->path, strerror(result->problem));
}

static void fetch(struct job *base)
{
	struct source_job *job = (struct source_job *)base;
	struct download progress = { workers_cancelled(job->set->workers.fetcher) };
	auto_free char *cached = debuginfod_fetch(&job->build_id, job->file->path, &progress);
	auto_close int fd = cached ? open_regular(cached) : -1;

	if (fd >= 0)
		job->result.problem = source_text_read(&job->result.text, fd);
}

static void take_text(struct job *base)
{
	struct source_job *job = (struct source_job *)base;
	struct dso_set *set = job->base.dso->set;

	if (job->result.problem == ENOENT && base->run == read_here && job->build_id.size &&
	    debuginfod_is_configured() && workers_accept(set->workers.fetcher, 0)) {
		base->run = fetch;
		workers_submit(set->workers.fetcher, base);
		return;
	}
	job->file->loading = false;
	job->file->problem = job->result.problem;
	job->file->denied = job->result.denied;
	job->file->newer = job->result.newer;
	job->file->text = job->result.text;
	set->names_version++;
	free(job->directory);
	dso_job_free(&job->base);
}

const struct source_file *dso_source(const struct dso *dso, const char *path)
{
	vec_foreach(file, &dso->sources)
		if (text_equal((*file)->path, path))
			return *file;
	return NULL;
}

/* A program's sources most likely share a file system. */
static uint64_t resource_for(const struct dso *dso)
{
	return resource_of(RESOURCE_SOURCE_FILES, dso->id);
}

static struct source_job *plan_reading(struct dso *dso, const char *path,
				       struct source_context context,
				       void (*finish)(struct job *job))
{
	struct source_file *file =
		xcopy(&(struct source_file){ xstrdup(path), true }, sizeof *file);
	struct source_job job = { { { read_here, finish, file->path, resource_for(dso) }, dso },
				  dso->set,
				  file,
				  context,
				  dso->build_id,
				  .directory =
					  context.directory ? xstrdup(context.directory) : NULL };

	return dso_job_create(&job.base, sizeof job);
}

void dso_load_sources(struct dso *dso, const string_vec *paths, struct source_context context)
{
	struct workers *loader = dso->set->workers.loader;

	vec_foreach(path, paths) {
		if (dso_source(dso, *path) || !workers_accept(loader, resource_for(dso)))
			continue;
		struct source_job *job = plan_reading(dso, *path, context, take_text);

		vec_push(&dso->sources, job->file);
		workers_submit(loader, &job->base.job);
	}
}

static void discard(struct job *base)
{
	struct source_job *job = (struct source_job *)base;

	source_text_deinit(&job->result.text);
	source_file_destroy(job->file);
	free(job->result.denied);
	free(job->directory);
	dso_job_free(&job->base);
}

bool dso_read_source(struct dso *dso, const char *path, struct source_context context,
		     struct source_text *text)
{
	struct workers *opener = dso->set->workers.opener;

	if (!workers_accept(opener, resource_for(dso)))
		return false;
	struct source_job *job = plan_reading(dso, path, context, discard);

	if (!workers_call(opener, &job->base.job))
		return false;
	bool is_read = job->result.text.bytes && !job->result.problem && !job->result.newer;

	if (is_read) {
		*text = job->result.text;
		job->result.text = (struct source_text){ 0 };
	}
	discard(&job->base.job);
	return is_read;
}
