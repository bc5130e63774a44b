#include "runtime/interpreter/sleeper.h"

#include "base/clock.h"
#include "os/file.h"
#include "os/procfs.h"
#include "os/task_reader.h"
#include "runtime/interpreter/host_walk.h"

#include <inttypes.h>
#include <sys/syscall.h>

enum {
	LONGEST_THREAD_STRUCT = 2048
};

struct sleeper_job {
	struct job job;
	const struct host *host;
	struct sleeper sleeper;
	struct task_subject subject;
	struct process_memory memory;
	struct host_walk *walk;
	bool has_frames;
};

/*
 * /proc does not show the thread pointer. But glibc tells the kernel of a list of mutexes in its
 * struct for the thread, and on x86-64 that struct begins at the pointer, with its own address.
 */
static uint64_t find_thread_pointer(struct process_memory *memory, pid_t tid)
{
	uint64_t list = 0;
	size_t size;

	syscall(SYS_get_robust_list, tid, &list, &size);
	for (uint64_t at = list; list && list - at < LONGEST_THREAD_STRUCT; at -= sizeof at)
		if (at != list && memory_u64(memory, at) == at &&
		    memory_u64(memory, at + 2 * sizeof at) == at)
			return at;
	return 0;
}

/* How often it has gone to sleep, if it is still asleep at that stack pointer; else 0. */
static uint64_t count_sleeps(const struct sleeper_job *job)
{
	const struct sleeper *sleeper = &job->sleeper;
	auto_free char *call = file_text("%s/%d/syscall", job->host->proc, sleeper->tid);
	auto_free char *place = xasprintf(" 0x%" PRIx64 " ", sleeper->stack_pointer);
	struct task_status status;

	return call && strstr(call, place) && procfs_status(job->host, sleeper->tid, &status)
		       ? status.voluntary_switches
		       : 0;
}

static void run_job(struct job *base)
{
	struct sleeper_job *job = (struct sleeper_job *)base;
	struct script_walk *walk = &job->walk->walk;
	uint64_t sleeps = count_sleeps(job);

	if (!sleeps || !process_memory_open(&job->memory, job->host, job->sleeper.tid))
		return;
	process_memory_begin(&job->memory);
	walk->settings = job->sleeper.settings;
	walk->process = walk_mix(clock_now(), (uint64_t)job->sleeper.tid);
	walk->is_main_thread = job->sleeper.tid == job->sleeper.pid;
	walk->thread_pointer = find_thread_pointer(&job->memory, job->sleeper.tid);
	walk_begin(walk);
	job->sleeper.interpreter->walk(walk);
	process_memory_end(&job->memory);
	process_memory_close(&job->memory);
	job->has_frames = walk->sample.stack.count && count_sleeps(job) == sleeps;
}

static void free_job(struct job *base)
{
	host_walk_destroy(((struct sleeper_job *)base)->walk);
	free(base);
}

struct walked_stack *sleeper_walk(struct interpreters *all, const struct sleeper *sleeper)
{
	if (!workers_accept(all->opener, task_resource(sleeper->pid)))
		return NULL;
	struct sleeper_job *job = xmalloc(sizeof *job);
	struct walked_stack *stack = NULL;

	*job = (struct sleeper_job){ { run_job, free_job, job->subject.path,
				       task_resource(sleeper->pid) },
				     all->host,
				     *sleeper,
				     task_subject(all->host, sleeper->pid, "mem"),
				     .walk = host_walk_create(&job->memory) };
	if (!workers_call(all->opener, &job->job))
		return NULL;
	if (job->has_frames) {
		vec_foreach(description, &job->walk->descriptions)
			function_table_add(&all->functions, sleeper->interpreter, *description,
					   description_size(*description));
		stack = xcopy(&job->walk->walk.sample.stack, sizeof *stack);
	}
	free_job(&job->job);
	return stack;
}
