#include "sampling/targets/left_out.h"

#include "base/buffer.h"
#include "base/i18n.h"
#include "base/number.h"
#include "os/descendants.h"
#include "os/file.h"

#include <math.h>

#define TOPIC "left-out"

#define FIRST_READING_AFTER (100 * MILLISECOND)
#define READ_EVERY SECOND
/* /proc counts in ticks of 10 ms, so it takes a few of them, or a while without, to tell. */
#define LEAST_USE (30 * MILLISECOND)
#define QUIET_AFTER (1500 * MILLISECOND)
#define BUSY_CORES 0.02
#define AVERAGE_OVER (10 * SECOND)

enum {
	COST_RATIO = 200, /* of the time between readings to the CPU time that one takes */
	MOST_NAMES = 3,
};

struct descendant {
	pid_t pid;
	struct process_times times;
	int64_t used; /* since the reading before, with the children that it has reaped */
};

struct left_out_job {
	struct job job;
	struct left_out *owner; /* NULL once that has ended; not for the worker */
	const struct host *host;
	pid_t own_pid;
	int_vec roots; /* for the first reading */
	VEC(struct descendant) descendants;
	struct u64map seen; /* the set of all pids at the reading before */
	struct span span;   /* from that reading to the latest */
	uint64_t cost;
};

/* Returns the pids that have come since the last call. */
static int_vec list_new_processes(struct left_out_job *job)
{
	CLEANUP(int_vec_free) int_vec all = { 0 };
	struct u64map seen = { 0 };
	int_vec fresh = { 0 };

	file_list_numbers(&all, "%s", job->host->proc);
	vec_foreach(pid, &all) {
		u64map_set(&seen, (uint64_t)*pid, true);
		if (!u64map_get(&job->seen, (uint64_t)*pid))
			vec_push(&fresh, *pid);
	}
	u64map_deinit(&job->seen);
	job->seen = seen;
	return fresh;
}

/* All the time of one that was not there at the first reading has been used since. */
static void add_new_descendants(struct left_out_job *job)
{
	CLEANUP(int_vec_free) int_vec fresh = list_new_processes(job), found = { 0 };

	vec_foreach(each, &job->descendants)
		vec_push(&job->roots, each->pid);
	descendants_pick(job->host, &job->roots, &fresh, job->own_pid, &found);
	job->roots.count = 0;
	vec_foreach(pid, &found) {
		struct descendant added = { *pid };

		if (!procfs_process_times(job->host, *pid, &added.times))
			continue;
		added.used = job->span.from ? (int64_t)added.times.cpu_time : 0;
		vec_push(&job->descendants, added);
	}
}

/* The parent of one that has ended gets all of its time, though some has been counted already. */
static void update_descendants(struct left_out_job *job)
{
	CLEANUP(u64map_deinit) struct u64map counted_for_parent = { 0 };
	size_t kept = 0;

	vec_foreach(each, &job->descendants) {
		struct process_times before = each->times;
		uint64_t parent = (uint64_t)before.parent;

		if (procfs_process_times(job->host, each->pid, &each->times) &&
		    each->times.started == before.started) {
			each->used = (int64_t)(each->times.cpu_time - before.cpu_time);
			job->descendants.items[kept++] = *each;
		} else if (before.cpu_time) {
			u64map_set(&counted_for_parent, parent,
				   u64map_get(&counted_for_parent, parent) + before.cpu_time);
		}
	}
	job->descendants.count = kept;
	vec_foreach(each, &job->descendants)
		each->used = MAX(0, each->used - (int64_t)u64map_get(&counted_for_parent,
								     (uint64_t)each->pid));
}

static int compare_use(const void *a, const void *b)
{
	return COMPARE(((const struct descendant *)b)->used, ((const struct descendant *)a)->used);
}

static void read_processes(struct job *base)
{
	struct left_out_job *job = (struct left_out_job *)base;
	uint64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);

	job->span.from = job->span.to;
	update_descendants(job);
	add_new_descendants(job);
	job->span.to = clock_now();
	vec_sort(&job->descendants, compare_use);
	job->cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
}

static void free_job(struct left_out_job *job)
{
	vec_free(&job->roots);
	vec_free(&job->descendants);
	u64map_deinit(&job->seen);
	free(job);
}

/* The busiest come first. Free it. */
static char *list_names(const struct left_out_job *job)
{
	CLEANUP(string_vec_free) string_vec names = { 0 };
	struct buffer list = { 0 };

	vec_foreach(each, &job->descendants)
		if (names.count <= MOST_NAMES)
			string_vec_add_once(&names, each->times.name);
	for (size_t i = 0; i < names.count; i++)
		buffer_printf(&list, "%s%s", i ? ", " : "",
			      i < MOST_NAMES ? names.items[i] : "...");
	return buffer_take(&list);
}

/* Each new text is logged, so the figure follows only changes of a tenth or more. */
static void tell(struct left_out *left_out, double cores)
{
	size_t count = left_out->job->descendants.count;

	if (left_out->busy_until == FOREVER && count == left_out->told_count &&
	    fabs(cores - left_out->told_cores) < MAX(cores / 10, 0.01))
		return;
	auto_free char *names = list_names(left_out->job);

	notices_set(
		left_out->notices, TOPIC,
		count == 1
			? N_("%zu descendant of the target (%s) was there first, and is not sampled. It has lately used about %.2f cores. --tree, or T on the screen, takes it in.")
			: N_("%zu descendants of the target (%s) were there first, and are not sampled. They have lately used about %.2f cores. --tree, or T on the screen, takes them in."),
		count, names, cores);
	left_out->told_cores = cores;
	left_out->told_count = count;
	left_out->busy_until = FOREVER;
}

static void end_notice(struct left_out *left_out, uint64_t time)
{
	if (left_out->busy_until != FOREVER)
		return;
	notices_end(left_out->notices, TOPIC, time);
	left_out->busy_until = time;
}

static void judge_reading(struct left_out *left_out)
{
	const struct left_out_job *job = left_out->job;
	struct cpu_use *latest = &left_out->unjudged, *busy = &left_out->busy;

	latest->elapsed += (double)span_length(job->span);
	vec_foreach(each, &job->descendants)
		latest->used += (double)each->used;
	if (latest->used >= MAX(LEAST_USE, BUSY_CORES * latest->elapsed)) {
		double kept = exp(-latest->elapsed / AVERAGE_OVER);

		*busy = (struct cpu_use){ kept * busy->used + latest->used,
					  kept * busy->elapsed + latest->elapsed };
		tell(left_out, busy->used / busy->elapsed);
	} else if (latest->elapsed >= QUIET_AFTER) {
		end_notice(left_out, job->span.to - (uint64_t)latest->elapsed);
		*busy = (struct cpu_use){ 0 };
	} else {
		return;
	}
	*latest = (struct cpu_use){ 0 };
}

static void take_reading(struct job *base)
{
	struct left_out_job *job = (struct left_out_job *)base;
	struct left_out *left_out = job->owner;

	if (!left_out) {
		free_job(job);
		return;
	}
	left_out->is_reading = false;
	if (!job->descendants.count) {
		end_notice(left_out, clock_now());
		left_out_deinit(left_out);
	} else if (job->span.from && base->has_run) {
		judge_reading(left_out);
	}
}

/* The first reading also finds those whose forks had yet to be seen. An orphan has left the tree.
 */
static void drop_targets_and_orphans(struct left_out_job *job, const struct targets *targets)
{
	CLEANUP(u64map_deinit) struct u64map listed = { 0 };
	size_t kept = 0;

	vec_foreach(each, &job->descendants)
		u64map_set(&listed, (uint64_t)each->pid, true);
	vec_foreach(each, &job->descendants) {
		pid_t parent = each->times.parent;

		if (!targets_cover(targets, each->pid) &&
		    (targets_cover(targets, parent) || u64map_get(&listed, (uint64_t)parent)))
			job->descendants.items[kept++] = *each;
	}
	job->descendants.count = kept;
}

void left_out_continue(struct left_out *left_out, uint64_t now)
{
	uint64_t resource = resource_of(RESOURCE_PATH, hash_string("descendants"));
	struct left_out_job *job = left_out->job;

	if (!left_out->targets || now < left_out->due || left_out->is_reading ||
	    (job && now < job->span.to) || !workers_accept(left_out->workers, resource))
		return;
	if (!job) {
		job = left_out->job = xcopy(&(struct left_out_job){ .owner = left_out,
								    left_out->targets->host,
								    getpid() },
					    sizeof *job);
		targets_list(left_out->targets, &job->roots);
		left_out->began_at = now;
	}
	drop_targets_and_orphans(job, left_out->targets);
	uint64_t pause = CLAMP((now - left_out->began_at) / 2, FIRST_READING_AFTER,
			       MAX(READ_EVERY, COST_RATIO * job->cost));

	/* A little early, so that a run that is pumped once a second has a reading each time. */
	left_out->due = now + pause / 10 * 9;
	left_out->is_reading = true;
	job->job = (struct job){ read_processes, take_reading, job->host->proc, resource };
	workers_submit(left_out->workers, &job->job);
}

void left_out_deinit(struct left_out *left_out)
{
	if (left_out->is_reading)
		left_out->job->owner = NULL;
	else if (left_out->job)
		free_job(left_out->job);
	*left_out = (struct left_out){ .busy_until = left_out->busy_until };
}

void left_out_note_taken_in(struct left_out *left_out)
{
	if (!left_out->targets)
		return;
	notices_set(
		left_out->notices, TOPIC,
		N_("This time begins before T took in the target's descendants. Until then they were not sampled, so their figures are too low."));
	left_out->busy_until = FOREVER;
	end_notice(left_out, clock_now());
	left_out_deinit(left_out);
}
