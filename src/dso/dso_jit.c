#include "dso/dso_jit.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "runtime/jvm_attach.h"

#define SETTLED (UINT64_C(1) << 63)   /* then the function's number, and 32 bits of distance */
#define AMBIGUOUS (UINT64_C(1) << 62) /* then the address */

#define LOOK_FOR_FILES_EVERY (250 * MILLISECOND)
#define ASK_JVM_FOR_NEW_CODE_EVERY SECOND
#define ASK_JVM_EVERY (10 * SECOND) /* its map is a snapshot, and it reuses addresses */

struct jvm_job {
	struct old_job job;
	struct dso_set *set;
	struct dso *dso;
	pid_t pid;
	bool written;
	struct error error;
};

static void poll_files(struct dso_set *set, struct dso *dso)
{
	size_t before = dso->jit->code.functions.count;

	if (dso->origin)
		jit_read_recorded(dso->jit, set->host, dso->origin);
	else
		jit_poll(dso->jit, set->host, set->notices);
	set->names_version += dso->jit->code.functions.count != before;
}

static void attach(struct old_job *base)
{
	struct jvm_job *job = (struct jvm_job *)base;

	job->written =
		jvm_write_map(job->set->host, job->pid, &job->set->fetcher.stopping, &job->error);
}

static void take_map(struct old_job *base)
{
	auto_free struct jvm_job *job = (struct jvm_job *)base;
	struct dso *dso = job->dso;
	auto_free char *topic = xasprintf("jvm %d", job->pid);

	dso->jobs--;
	dso->remote = job->written ? REQUEST_DONE : REQUEST_FAILED;
	dso->remote_at = clock_now();
	if (job->written)
		poll_files(job->set, dso);
	else if (jit_process_lives(dso->jit, job->set->host))
		notices_set(job->set->notices, topic, N_("The JVM %d gave no method names: %s."),
			    job->pid, job->error.message);
}

static void ask_jvm(struct dso_set *set, struct dso *dso, uint64_t interval)
{
	if (!set->jvm_attach || dso->origin || dso->jit->runtime != RUNTIME_JVM ||
	    !(dso->remote == REQUEST_NOT_MADE ||
	      (dso->remote == REQUEST_DONE && clock_now() > dso->remote_at + interval)) ||
	    !jit_process_lives(dso->jit, set->host))
		return;
	struct jvm_job job = { { attach, take_map }, set, dso, dso->jit->pid };

	dso->jobs++;
	dso->remote = REQUEST_RUNNING;
	worker_submit(&set->fetcher, xcopy(&job, sizeof job));
}

uint64_t dso_jit_offset(struct dso_set *set, struct dso *dso, pid_t tid, uint64_t address,
			uint64_t time)
{
	struct jit *jit = dso->jit;

	jit->tid = tid;
	if (dso->origin || time > jit->polled_at + (jit->code.functions.count || !jit->polled_at
							    ? 0
							    : LOOK_FOR_FILES_EVERY)) {
		if (dso->remote != REQUEST_RUNNING) /* or the map may be half rewritten */
			poll_files(set, dso);
		ask_jvm(set, dso, ASK_JVM_EVERY);
	}
	uint32_t number = jit_code_find(&jit->code, address, time);

	if (!number)
		ask_jvm(set, dso, ASK_JVM_FOR_NEW_CODE_EVERY);
	if (number == JIT_AMBIGUOUS)
		return AMBIGUOUS | address;
	return number ? SETTLED | (uint64_t)number << 32 |
				(address - jit_code_function(&jit->code, number)->start)
		      : address;
}

bool dso_jit_is_settled(uint64_t offset)
{
	return offset & SETTLED;
}

const struct jit_function *dso_jit_function(const struct dso *dso, uint64_t offset)
{
	const struct jit_code *code = &dso->jit->code;
	uint32_t number = (uint32_t)((offset & ~SETTLED) >> 32);

	/* Nothing had been announced there at the time, so it is the first that was. */
	if (!(offset & SETTLED))
		number = offset & AMBIGUOUS ? 0 : jit_code_find(code, offset, 0);
	return number && number <= code->functions.count ? jit_code_function(code, number) : NULL;
}

uint64_t dso_jit_address(const struct dso *dso, uint64_t offset)
{
	const struct jit_function *function =
		offset & SETTLED ? dso_jit_function(dso, offset) : NULL;

	return function ? function->start + (uint32_t)offset : offset & ~AMBIGUOUS;
}

bool dso_jit_read_function(struct dso_set *set, struct dso *dso, uint64_t offset, void *bytes)
{
	if (dso->remote != REQUEST_RUNNING)
		poll_files(set, dso);
	const struct jit_function *function = dso_jit_function(dso, offset);

	return function && jit_read_function(dso->jit, set->host, function, bytes);
}

void dso_jit_refresh(struct dso_set *set, struct dso *dso)
{
	if (dso->remote != REQUEST_RUNNING)
		poll_files(set, dso);
	ask_jvm(set, dso, ASK_JVM_FOR_NEW_CODE_EVERY);
}
