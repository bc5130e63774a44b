#include "dso/dso_source.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/text.h"
#include "debuginfo/debuginfod.h"
#include "os/safe_open.h"
#include "os/user.h"

#include <errno.h>
#include <sys/stat.h>

struct source_job {
	struct old_job job;
	struct dso_set *set;
	struct dso *dso;
	struct source_file *file; /* of which `run` reads only the path */
	struct file_user user;
	struct user_id reader;
	struct build_id build_id;
	uint64_t built_at;

	struct source_text text;
	int problem;
	bool newer;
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

static int open_source(const struct source_job *job)
{
	const struct symbol_options *options = job->set->options;
	const char *path = job->file->path;
	auto_close int prefix = options->source_prefix ? open_root(options->source_prefix) : -1;
	auto_close int root = file_user_open_root(&job->user, job->set->host);
	int fd = prefix >= 0 ? open_as_reader(job, prefix,
					      without_levels(path, options->stripped_levels))
			     : -1;

	if (fd >= 0 || (prefix >= 0 && errno == EACCES))
		return fd;
	if (root < 0)
		root = open_root("/");
	/* A build that hid its directory may still be where we are. */
	auto_free char *here = *path == '/' ? NULL : getcwd(NULL, 0);
	auto_free char *whole = xasprintf("%s/%s", here ? here : "", path);

	return open_as_reader(job, root, whole);
}

static void read_here(struct old_job *base)
{
	struct source_job *job = (struct source_job *)base;
	auto_close int fd = open_source(job);
	struct stat status;

	job->problem = fd < 0 ? errno : source_text_read(&job->text, fd);
	job->newer = fd >= 0 && job->built_at && fstat(fd, &status) == 0 &&
		     timespec_nanoseconds(status.st_mtim) > job->built_at;
}

static void fetch(struct old_job *base)
{
	struct source_job *job = (struct source_job *)base;
	struct download progress = { &job->set->fetcher.stopping };
	auto_free char *cached = debuginfod_fetch(&job->build_id, job->file->path, &progress);
	auto_close int fd = cached ? open_regular(cached) : -1;

	if (fd >= 0)
		job->problem = source_text_read(&job->text, fd);
}

static void take_text(struct old_job *base)
{
	struct source_job *job = (struct source_job *)base;
	struct source_file *file = job->file;

	if (job->problem == ENOENT && base->run == read_here && job->build_id.size &&
	    debuginfod_is_configured() && !job->set->loader.stopping) {
		base->run = fetch;
		worker_submit(&job->set->fetcher, base);
		return;
	}
	file->loading = false;
	file->problem = job->problem;
	file->newer = job->newer;
	file->text = job->text;
	job->dso->jobs--;
	free(job);
}

/* Whoever could have chosen the path: the user who runs the code, first ran it, or owns it. */
static struct user_id choose_reader(const struct dso_set *set, const struct dso *dso)
{
	struct task_status status;

	if (procfs_status(set->host, dso->file.user.tid, &status) && status.uid)
		return (struct user_id){ status.uid, status.effective_gid };
	return dso->owner;
}

const struct source_file *dso_source(struct dso_set *set, struct dso *dso, const char *path)
{
	vec_foreach(file, &dso->sources)
		if (text_equal((*file)->path, path))
			return *file;

	struct source_job job = {
		{ read_here, take_text },
		set,
		dso,
		.user = dso->file.user,
		.reader = choose_reader(set, dso),
		.build_id = dso->build_id,
		.built_at = dso->stamp.modified,
	};

	job.file = xcopy(&(struct source_file){ xstrdup(path), true, .read_as = job.reader.uid },
			 sizeof *job.file);
	vec_push(&dso->sources, job.file);
	dso->jobs++;
	worker_submit(&set->loader, xcopy(&job, sizeof job));
	return job.file;
}

char *source_file_complaint(const struct source_file *file, const struct dso *dso)
{
	if (file->newer)
		return xasprintf(
			_("%s is newer than %s, so its lines may not be those that were built."),
			file->path, dso->name);
	if (file->problem == ENOENT)
		return xasprintf(
			_("The source %s is not there. Say where it is with --prefix and --prefix-strip, or set DEBUGINFOD_URLS."),
			file->path);
	if (file->problem == EACCES && geteuid() == 0) {
		auto_free char *user = user_name(file->read_as);

		return xasprintf(
			_("The source %s is not shown, because the program's user, %s, may not read it."),
			file->path, user);
	}
	return file->problem ? xasprintf(_("The source %s cannot be read: %s."), file->path,
					 strerror(file->problem))
			     : NULL;
}

void source_file_destroy(struct source_file *file)
{
	source_text_deinit(&file->text);
	free(file->path);
	free(file);
}
