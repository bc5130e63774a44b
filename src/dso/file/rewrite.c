#include "dso/file/rewrite.h"

#include <errno.h>

/* A program maps the same files each time that it starts, so a job checks this many at once. */
enum {
	MOST_CHECKED = 32
};

struct check {
	struct file_dso *file; /* not for the worker */
	struct file_access access;
	bool unchanged;
};

struct check_job {
	struct job job;
	uint64_t begun_at;
	VEC(struct check) checks; /* the first is of the file that was asked about */
	bool has_gone;            /* that one, with nothing to say that it has changed */
};

/* One call decides it for most files, where finding one through its user takes dozens. */
static bool is_unchanged_at_path(const struct file_access *access)
{
	struct stat status;

	return stat(access->file.path, &status) == 0 &&
	       status.st_dev == access->file.identity.device &&
	       status.st_ino == access->file.identity.inode &&
	       file_stamp_equal(access->stamp, file_stamp_in(&status));
}

static void check_files(struct job *base)
{
	struct check_job *job = (struct check_job *)base;
	struct check *asked = job->checks.items;

	vec_foreach(check, &job->checks)
		check->unchanged = is_unchanged_at_path(&check->access);
	if (asked->unchanged)
		return;
	auto_close int fd = file_access_open(&asked->access);

	asked->unchanged = fd >= 0;
	job->has_gone = fd < 0 && errno != ESTALE;
}

static void take_checks(struct job *base)
{
	auto_free struct check_job *job = (struct check_job *)base;

	vec_foreach(check, &job->checks) {
		if (check->unchanged)
			check->file->unchanged_at = job->begun_at;
		check->file->base.jobs--;
	}
	vec_free(&job->checks);
}

static void add_check(struct check_job *job, struct file_dso *file)
{
	vec_push(&job->checks, { file, file->access });
	file->base.jobs++;
}

/* Adds the others of its file system that have been mapped anew within the last second. */
static void add_likely_checks(struct check_job *job, struct file_dso *asked)
{
	struct dso_set *set = asked->base.set;
	size_t kept = 0;

	vec_foreach(dso, &set->lately_checked) {
		struct file_dso *file = as_file(*dso);

		if (file == asked || job->begun_at > file->remapped_at + SECOND ||
		    kept + 1 == MOST_CHECKED)
			continue;
		set->lately_checked.items[kept++] = *dso;
		if (file_resource(file) == job->job.resource)
			add_check(job, file);
	}
	set->lately_checked.count = kept;
	vec_push(&set->lately_checked, &asked->base);
}

static bool check_now(struct file_dso *file, const struct file_user *user)
{
	struct workers *opener = file->base.set->workers.opener;

	if (!workers_accept(opener, file_resource(file)))
		return false;
	struct check_job *job = xcopy(&(struct check_job){ { check_files, take_checks,
							     file->base.path, file_resource(file) },
							   clock_now() },
				      sizeof *job);

	add_check(job, file);
	job->checks.items[0].access.file.user = *user;
	add_likely_checks(job, file);
	if (!workers_call(opener, &job->job))
		return false;
	/* If it has gone again, only an inode's generation vouches for it. */
	bool is_same = job->checks.items[0].unchanged ||
		       (job->has_gone && file->access.file.identity.generation);

	take_checks(&job->job);
	return is_same;
}

bool file_was_rewritten(struct file_dso *file, const struct file_user *user)
{
	if (!provider_is_live(file->access.provider) || file->is_vdso)
		return false;
	/* What could not be read must not get the names of a file that reuses its inode. */
	if (!file->access.stamp.size)
		return file->problem == ESTALE ||
		       (file->problem == ENOENT && !file->access.file.identity.generation &&
			user->mapped_at > file->tried_at);
	file->remapped_at = user->mapped_at;
	/* Records come in batches, so one look serves for all the maps in a batch. */
	return user->mapped_at >= file->unchanged_at && !check_now(file, user);
}
