#include "runtime/announcements.h"

#include "base/log.h"
#include "base/number.h"
#include "os/task_reader.h"

/* Samples come out of order by less than this, so a function that was replaced earlier can go. */
#define LONGEST_REORDERING SECOND

struct poll_job {
	struct dso_job base;
	const struct host *host;
	const struct origin *origin;
	bool is_snapshot;
	struct jit_files files;
	struct task_subject subject;
};

static void read_files(struct job *base)
{
	struct poll_job *job = (struct poll_job *)base;

	if (job->origin)
		jit_files_read_recorded(&job->files, job->host, job->origin, job->is_snapshot);
	else
		jit_files_read(&job->files, job->host);
}

/* Frees the job, and returns whether the poll needs another. */
static bool take_step(struct poll_job *job)
{
	struct generated *generated = as_generated(job->base.dso);
	uint64_t additions = generated->code.additions;

	generated->files = job->files;
	if (generated->was_replaced)
		jit_files_abandon(&generated->files);
	generated->polling = false;
	generated->aside = NULL;
	dso_job_free(&job->base);
	bool has_more =
		jit_files_parse(&generated->files, &generated->code, &generated->base.notices);

	if (!generated->was_replaced && jit_code_should_prune(&generated->code)) {
		sampled_code_name_late(&generated->sampled, &generated->code,
				       generated->files.polled_at);
		jit_code_prune(&generated->code,
			       subtract_or_zero(generated->sampled_at, LONGEST_REORDERING));
	}
	/* Only a sample that had no function can get another name. */
	generated->base.set->names_version +=
		generated->code.additions != additions && generated->sampled.unnamed.count;
	return has_more;
}

static void take_late_step(struct job *job)
{
	struct generated *generated = as_generated(((struct poll_job *)job)->base.dso);

	if (take_step((struct poll_job *)job))
		announcements_poll_aside(generated);
}

static bool is_being_rewritten(const struct generated *generated)
{
	return generated->asking && generated->runtime->map_is_snapshot;
}

/* NULL if there is nothing to poll, or if this is no time for it. */
static struct poll_job *plan_step(struct generated *generated)
{
	struct dso_set *set = generated->base.set;
	struct poll_job plan = {
		{ { read_files, take_late_step, NULL,
		    resource_of(RESOURCE_JIT_FILES, generated->base.id) },
		  &generated->base },
		set->host,
		generated->origin,
		generated->runtime->map_is_snapshot,
		generated->files,
	};

	if (generated->polling || is_being_rewritten(generated) ||
	    jit_files_are_done(&generated->files) ||
	    !workers_accept(set->workers.opener, plan.base.job.resource))
		return NULL;
	struct poll_job *job = dso_job_create(&plan.base, sizeof plan);

	job->files.tid = generated->tid;
	job->files.starts_map_anew = generated->runtime->starts_map_anew;
	job->files.map_is_complete = generated->runtime->map_is_complete;
	job->files.map_directory = generated->runtime->map_directory;
	job->files.dump_path = generated->dump_path;
	auto_free char *file =
		xasprintf("root%s", *job->files.map_path ? job->files.map_path : "/tmp");

	job->subject = task_subject(set->host, job->files.pid, file);
	job->base.job.subject = job->subject.path;
	generated->polling = true;
	return job;
}

bool announcements_poll(struct generated *generated)
{
	struct workers *opener = generated->base.set->workers.opener;
	struct job *aside = generated->aside;
	bool is_new = false;

	/* That one began too early to be enough, and must end first. */
	if (aside && !aside->overdue && workers_await(opener, aside, FOREVER))
		take_step((struct poll_job *)aside);
	for (struct poll_job *job; (job = plan_step(generated));) {
		is_new |= !jit_files_are_mid_poll(&generated->files);
		if (!workers_call(opener, &job->base.job))
			return false;
		if (!take_step(job) && is_new)
			return true;
	}
	return is_being_rewritten(generated) || jit_files_are_done(&generated->files);
}

void announcements_poll_aside(struct generated *generated)
{
	struct poll_job *job = plan_step(generated);

	if (job) {
		generated->aside = &job->base.job;
		workers_submit(generated->base.set->workers.opener, &job->base.job);
	}
}

struct ask_job {
	struct dso_job base;
	const struct runtime *runtime;
	struct jit_files files;
	bool written, lives;
	struct error error;
};

static void ask(struct job *base)
{
	struct ask_job *job = (struct ask_job *)base;
	const struct dso_set *set = job->base.dso->set;

	if (!jit_process_lives(&job->files, set->host))
		return;
	log_info("asking %s in process %d for its map", job->runtime->name, job->files.pid);
	job->written = job->runtime->ask_for_map(
		set->host, job->files.pid, workers_cancelled(set->workers.fetcher), &job->error);
	job->lives = jit_process_lives(&job->files, set->host);
}

static void take_answer(struct job *base)
{
	struct ask_job *job = (struct ask_job *)base;
	struct generated *generated = as_generated(job->base.dso);

	generated->asking = false;
	generated->is_done_asking = !job->written || !job->runtime->map_is_snapshot;
	generated->answered_at = clock_now();
	if (generated->code.incomplete_until == FOREVER)
		generated->code.incomplete_until = generated->answered_at;
	generated->base.set->names_version++;
	if (job->written)
		announcements_poll_aside(generated);
	else if (job->lives && !generated->was_replaced)
		notices_set(&generated->base.notices, "refusal", job->runtime->refusal,
			    job->files.pid, job->error.message);
	dso_job_free(&job->base);
}

bool announcements_may_ask(const struct generated *generated)
{
	const struct dso_set *set = generated->base.set;

	return generated->runtime->ask_for_map &&
	       (set->may_ask_runtimes || generated->runtime->is_asked(set->options));
}

void announcements_ask(struct generated *generated, uint64_t interval)
{
	struct dso_set *set = generated->base.set;

	if (!announcements_may_ask(generated) || !generated->files.start_time ||
	    generated->polling || generated->asking || generated->is_done_asking ||
	    generated->was_replaced ||
	    (generated->answered_at && clock_now() <= generated->answered_at + interval) ||
	    !workers_accept(set->workers.fetcher, 0))
		return;
	struct ask_job job = { { { ask, take_answer }, &generated->base },
			       generated->runtime,
			       generated->files };

	generated->asking = true;
	if (!generated->code.additions)
		generated->code.incomplete_until = FOREVER;
	workers_submit(set->workers.fetcher, dso_job_create(&job.base, sizeof job));
}
