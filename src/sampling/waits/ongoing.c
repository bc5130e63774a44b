#include "sampling/waits/ongoing.h"

#include "arch/arch.h"
#include "base/number.h"
#include "os/task_reader.h"
#include "sampling/proc/lookup_job.h"
#include "sampling/settings.h"
#include "sampling/waits/reports.h"

struct stack_job {
	struct lookup_job base;
	const struct host *host;
	struct scanned_wait found;
	struct record origin;
};

static uint32_t pick_registers(const struct scanned_wait *found, uint64_t *registers)
{
	uint32_t count = 0;

	for (size_t number = 0; number < TRACED_REGISTERS; number++)
		if (arch.sampled_registers >> number & 1)
			registers[count++] = found->registers[number];
	return count;
}

/* A thread that is runnable may be running by now, and /proc cannot tell. */
static bool is_still_asleep(const struct host *host, const struct scanned_wait *found)
{
	struct task_status status;

	return procfs_status(host, found->tid, &status) && status.state != 'R' &&
	       status.voluntary_switches == found->sleeps;
}

static void pass_sample(const struct stack_job *job, bool reads_memory, struct record_sink sink)
{
	const struct scanned_wait *found = &job->found;
	uint64_t chain[1 + TRACED_KERNEL_FRAMES] = { PERF_CONTEXT_KERNEL },
			   registers[MAX_REGISTERS];
	uint32_t frames = MIN(found->kernel_frames, TRACED_KERNEL_FRAMES);
	auto_free uint8_t *stack = reads_memory ? xmalloc(MAX_STACK_COPY) : NULL;
	struct record record = job->origin;
	struct sample *sample = &record.sample;

	memcpy(chain + 1, found->kernel_stack, frames * sizeof *chain);
	record.type = RECORD_SAMPLE;
	*sample = (struct sample){ .ip = chain[1] - 1,
				   .period = 1,
				   .cgroup = found->cgroup,
				   .address = found->wait.left_at,
				   .chain = chain,
				   .chain_length = 1 + frames,
				   .begins_wait = true };
	if (found->has_registers) {
		sample->register_count = pick_registers(found, registers);
		sample->registers = registers;
		sample->stack = stack;
	}
	if (reads_memory) {
		size_t size = procfs_read_memory(
			job->host, found->tid, registers[arch.native->sampled_at[arch.native->sp]],
			stack, MAX_STACK_COPY);

		sample->stack_size = is_still_asleep(job->host, found) ? (uint32_t)size : 0;
	}
	sink_take(sink, &record);
}

static void read_stack(const struct lookup_job *job, struct record_sink sink)
{
	pass_sample((const struct stack_job *)job, true, sink);
}

void ongoing_announce(const struct scanned_wait *found, uint64_t time, bool with_stack,
		      struct workers *workers, const struct host *host, struct record_sink sink)
{
	struct stack_job job = {
		{ .job.resource = task_resource(found->pid), .make = read_stack, .sink = sink },
		host,
		*found,
		{ .mode = MODE_KERNEL,
		  .time = time,
		  .pid = found->pid,
		  .tid = found->tid,
		  .cpu = MIN(found->cpu, UNKNOWN_CPU),
		  .synthetic = true },
	};

	snprintf(job.base.subject, sizeof job.base.subject, "%s",
		 task_subject(host, found->pid, "mem").path);
	/* Only its memory needs its locks, and the waits of a stuck process matter most. */
	if (with_stack && found->kernel_frames && arch.native &&
	    !(found->has_registers && lookup_job_run(workers, &job.base, sizeof job)))
		pass_sample(&job, false, sink);
	job.origin.synthetic = false;
	report_to_records(&found->wait, job.origin, sink);
}
