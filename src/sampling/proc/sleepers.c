#include "sampling/proc/sleepers.h"

#include "arch/arch.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "os/task_reader.h"
#include "sampling/proc/lookup_job.h"
#include "sampling/settings.h"

/* For a blocked thread, the syscall file ends with its stack pointer and its program counter. */
static void synthesize_stack(const struct host *host, struct record record, struct record_sink sink)
{
	auto_free char *before = file_text("%s/%d/syscall", host->proc, record.tid);
	CLEANUP(string_vec_free) string_vec fields = { 0 };
	uint64_t registers[MAX_REGISTERS] = { 0 }, sp, pc;

	split_list(before ? before : "", " ", &fields);
	if (fields.count < 3 || !parse_unsigned(fields.items[fields.count - 2], &sp) ||
	    !parse_unsigned(vec_last(&fields), &pc) || !sp)
		return;
	auto_free uint8_t *stack = xmalloc(MAX_STACK_COPY);
	size_t size = procfs_read_memory(host, record.tid, sp, stack, MAX_STACK_COPY);
	auto_free char *after = file_text("%s/%d/syscall", host->proc, record.tid);

	if (!after || !before || !text_equal(before, after))
		return;
	registers[arch.native->sampled_at[arch.native->sp]] = sp;
	registers[arch.native->sampled_at[arch.native->pc]] = pc;
	record.type = RECORD_SAMPLE;
	record.sample = (struct sample){
		.ip = pc,
		.period = 1,
		.begins_wait = true,
		.registers = registers,
		.register_count = MAX_REGISTERS,
		.only_sp_and_pc = true,
		.stack = stack,
		.stack_size = (uint32_t)size,
	};
	sink_take(sink, &record);
}

static void find_sleepers(const struct host *host, pid_t pid, uint64_t time, bool stacks,
			  struct record_sink sink)
{
	CLEANUP(int_vec_free) int_vec tids = { 0 };

	file_list_numbers(&tids, "%s/%d/task", host->proc, pid);
	vec_foreach(tid, &tids) {
		struct record record = { .type = RECORD_SWITCH,
					 .time = time,
					 .pid = pid,
					 .tid = *tid,
					 .synthetic = true };
		struct task_status status;

		/* Not I: a kernel thread that has no work waits for nothing. */
		if (!procfs_status(host, *tid, &status) || !strchr("SDTt", status.state))
			continue;
		if (stacks && arch.native)
			synthesize_stack(host, record, sink);
		record.context_switch.out = true;
		sink_take(sink, &record);
	}
}

struct sleepers_job {
	struct lookup_job base;
	const struct host *host;
	pid_t pid;
	uint64_t time;
};

static void find_with_stacks(const struct lookup_job *base, struct record_sink sink)
{
	const struct sleepers_job *job = (const struct sleepers_job *)base;

	find_sleepers(job->host, job->pid, job->time, true, sink);
}

/* Only the stacks need the process's locks, and the waits of a stuck process matter most. */
void synthesize_sleepers(struct workers *workers, const struct host *host, pid_t pid, uint64_t time,
			 bool stacks, struct record_sink sink)
{
	struct sleepers_job job = {
		{ .job.resource = task_resource(pid), .make = find_with_stacks, .sink = sink },
		host,
		pid,
		time
	};

	snprintf(job.base.subject, sizeof job.base.subject, "%s",
		 task_subject(host, pid, "mem").path);
	if (!stacks || !lookup_job_run(workers, &job.base, sizeof job))
		find_sleepers(host, pid, time, false, sink);
}
