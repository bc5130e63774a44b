#include "runtime/script_sources.h"

#include "base/text.h"
#include "dso/dso_set.h"
#include "dso/kind.h"
#include "os/procfs.h"
#include "os/task_reader.h"

#include <limits.h>

/* Reads the files of a process whose user is not known. */
#define NOBODY ((struct user_id){ 65534, 65534 })

#define LONGEST_WAIT (250 * MILLISECOND)

struct process_job {
	struct dso_job base;
	const struct host *host;
	pid_t pid;
	struct task_subject subject;
	struct script_sources *sources; /* only for `finish` */

	struct user_id owner;
	uint64_t started_at; /* since the epoch, rounded up; or 0 */
	char *directory;
};

/* Returns NULL if the link cannot be read. Free it. */
static char *read_link(const struct process_job *job, const char *name)
{
	char target[PATH_MAX];
	ssize_t length =
		readlink(task_subject(job->host, job->pid, name).path, target, sizeof target);

	return length > 0 ? xstrndup(target, (size_t)length) : NULL;
}

/* After a chroot, /proc shows the directory with the root's own path in front. */
static char *find_directory(const struct process_job *job)
{
	auto_free char *root = read_link(job, "root"), *directory = read_link(job, "cwd");
	const char *inside = root && directory ? text_after(directory, root) : NULL;

	return inside ? xasprintf("/%s", inside) : NULL;
}

static void ask_process(struct job *base)
{
	struct process_job *job = (struct process_job *)base;
	uint64_t since_boot = procfs_start_time(job->host, job->pid);
	struct task_status status;

	if (procfs_status(job->host, job->pid, &status))
		job->owner = (struct user_id){ status.uid, status.effective_gid };
	if (since_boot)
		job->started_at = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) +
				  since_boot + SECOND;
	job->directory = find_directory(job);
}

static void take_answer(struct job *base)
{
	struct process_job *job = (struct process_job *)base;
	struct script_sources *sources = job->sources;

	sources->context.owner = job->owner;
	sources->context.built_at = job->started_at;
	sources->context.directory = sources->directory = job->directory;
	sources->asking = NULL;
	dso_job_free(&job->base);
}

void script_sources_init(struct script_sources *sources, struct dso *dso,
			 const struct file_user *user, const char *const *folders)
{
	struct workers *loader = dso->set->workers.loader;
	struct process_job plan = {
		{ { ask_process, take_answer, .resource = task_resource(user->pid) }, dso },
		dso->set->host,
		user->pid,
		task_subject(dso->set->host, user->pid, "stat"),
		sources,
		NOBODY,
	};

	*sources = (struct script_sources){ { *user, NOBODY, .folders = folders } };
	/* The thread that happened to be sampled first may soon end. */
	sources->context.user.tid = user->pid;
	if (!workers_accept(loader, plan.base.job.resource))
		return;
	struct process_job *job = dso_job_create(&plan.base, sizeof plan);

	job->base.job.subject = job->subject.path;
	sources->asking = &job->base.job;
	workers_submit(loader, &job->base.job);
}

void script_sources_deinit(struct script_sources *sources)
{
	free(sources->directory);
}

void script_sources_load(const struct script_sources *sources, struct dso *dso,
			 const string_vec *paths)
{
	if (!sources->asking)
		dso_load_sources(dso, paths, sources->context);
}

bool script_sources_read(struct script_sources *sources, struct dso *dso, const char *path,
			 struct source_text *text)
{
	struct workers *loader = dso->set->workers.loader;
	struct job *asking = sources->asking;

	if (asking && !asking->overdue) {
		workers_hurry(loader, asking);
		if (workers_await(loader, asking, LONGEST_WAIT))
			take_answer(asking);
	}
	return !sources->asking && dso_read_source(dso, path, sources->context, text);
}
