#include "engine/audit.h"

#include "base/log.h"

#include <errno.h>

#define AFTER_A_LOSS SECOND
#define IN_ANY_CASE MINUTE

struct audit_job {
	struct job job;
	struct audit *audit; /* not for the worker */
	const struct host *host;
	VEC(struct audited) threads; /* those that it finds are taken out */
	bool has_looked;
};

static bool has_gone(const struct host *host, const struct audited *thread)
{
	auto_free char *path = xasprintf("%s/%d/task/%d", host->proc, thread->pid, thread->tid);

	/* A /proc that hides other users' processes lacks those too. */
	return access(path, F_OK) != 0 && errno == ENOENT && !procfs_hides(host, thread->tid);
}

static void look_for_threads(struct job *base)
{
	struct audit_job *job = (struct audit_job *)base;
	size_t gone = 0;

	vec_foreach(thread, &job->threads)
		if (has_gone(job->host, thread))
			job->threads.items[gone++] = *thread;
	job->threads.count = gone;
	job->has_looked = true;
}

static void take_findings(struct job *base)
{
	auto_free struct audit_job *job = (struct audit_job *)base;
	struct audit *audit = job->audit;

	if (job->has_looked)
		vec_foreach(thread, &job->threads)
			vec_push(&audit->gone, *thread);
	vec_free(&job->threads);
	audit->gone_by = clock_now();
	audit->running = false;
}

void audit_continue(struct audit *audit, const struct machine *machine, struct workers *workers,
		    uint64_t time)
{
	if (!audit->begun_at)
		*audit = (struct audit){ time, 1 };
	if (audit->running || audit->gone.count ||
	    time < audit->begun_at +
			    (audit->epoch == machine->epoch ? IN_ANY_CASE : AFTER_A_LOSS) ||
	    !workers_accept(workers, 0))
		return;
	struct audit_job job = { { look_for_threads, take_findings }, audit, machine->dsos->host };

	u64map_foreach(slot, &machine->threads) {
		const struct thread *thread = slot->pointer;

		if (thread->tid > 0 && !thread->exited)
			vec_push(&job.threads,
				 { thread->process->pid, thread->tid, thread->serial });
	}
	audit->begun_at = time;
	audit->epoch = machine->epoch;
	audit->running = true;
	workers_submit(workers, xcopy(&job, sizeof job));
}

bool audit_next_gone(struct audit *audit, const struct machine *machine, uint64_t time,
		     struct audited *gone)
{
	while (audit->gone.count && time >= audit->gone_by) {
		*gone = audit->gone.items[--audit->gone.count];
		const struct thread *thread = machine_find_thread(machine, gone->tid);

		if (thread && thread->serial == gone->serial && !thread->exited) {
			log_debug("thread %d has gone without a record of its exit", gone->tid);
			return true;
		}
	}
	return false;
}

void audit_deinit(struct audit *audit)
{
	vec_free(&audit->gone);
}
