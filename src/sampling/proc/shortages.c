#include "sampling/proc/shortages.h"

#include "base/number.h"
#include "base/text.h"
#include "record/record_list.h"
#include "sampling/proc/cpu_limits.h"

#define FIRST_READING_AFTER (100 * MILLISECOND)
#define READ_EVERY SECOND
/* A process can be moved, and a group can get a quota, at any time. */
#define LOOK_UP_AGAIN_AFTER (5 * SECOND)

enum {
	MOST_LOOKUPS = 64, /* in one reading */
	MOST_GROUPS = 256,
};

struct limited_group {
	char *path;
	struct cpu_quota last;
	bool has_been_throttled;
};

struct shortage_job {
	struct job job;
	struct shortages *owner; /* NULL once that has ended; not for the worker */
	const struct host *host;
	struct cpu_hierarchy hierarchy;
	int_vec pids; /* to look up */
	VEC(struct limited_group) groups;
	struct steal_time steal;
	uint64_t read_at;
	struct record_list made;
};

static void add_record(struct shortage_job *job, struct shortage_record shortage)
{
	sink_take(record_list_sink(&job->made),
		  &(struct record){ RECORD_SHORTAGE, .synthetic = true, .shortage = shortage });
}

static void read_steal(struct shortage_job *job, struct span span)
{
	struct steal_time before = job->steal;

	if (steal_time_read(job->host, &job->steal) && before.wanted &&
	    job->steal.stolen > before.stolen)
		add_record(job, (struct shortage_record){
					span, job->steal.stolen - before.stolen,
					subtract_or_zero(job->steal.wanted, before.wanted),
					.cgroup = "" });
}

/* Once a group has been throttled, the times without count too, for its share. */
static bool read_group(struct shortage_job *job, struct limited_group *group, struct span span)
{
	struct cpu_quota before = group->last;

	if (!cpu_quota_read(&job->hierarchy, group->path, &group->last))
		return false;
	uint64_t denied = subtract_or_zero(group->last.throttled, before.throttled);
	uint64_t periods =
		subtract_or_zero(group->last.throttled_periods, before.throttled_periods);

	group->has_been_throttled |= denied > 0;
	if (group->has_been_throttled)
		add_record(job, (struct shortage_record){
					span, denied, denied + periods * group->last.quota,
					group->last.quota, group->last.period, group->path });
	return true;
}

static void read_groups(struct shortage_job *job, struct span span)
{
	size_t kept = 0;

	vec_foreach(group, &job->groups) {
		if (read_group(job, group, span))
			job->groups.items[kept++] = *group;
		else
			free(group->path);
	}
	job->groups.count = kept;
}

/* The quota of any group above it holds a process back too. */
static void add_groups_of(struct shortage_job *job, pid_t pid, string_vec *tried)
{
	auto_free char *path = cpu_cgroup_of(job->host, &job->hierarchy, pid);
	struct cpu_quota quota;

	while (path && !string_vec_contains(tried, path)) {
		bool is_known = false;
		char *last = strrchr(path, '/');

		vec_push(tried, xstrdup(path));
		vec_foreach(group, &job->groups)
			is_known |= text_equal(group->path, path);
		if (!is_known && job->groups.count < MOST_GROUPS &&
		    cpu_quota_read(&job->hierarchy, path, &quota))
			vec_push(&job->groups, { xstrdup(path), quota });
		last[last == path] = '\0';
	}
}

static void read_counters(struct job *base)
{
	struct shortage_job *job = (struct shortage_job *)base;
	CLEANUP(string_vec_free) string_vec tried = { 0 };
	struct span span = { job->read_at, clock_now() };

	if (!job->read_at)
		job->hierarchy = cpu_hierarchy_find(job->host);
	job->read_at = span.to;
	read_steal(job, span);
	read_groups(job, span);
	vec_foreach(pid, &job->pids)
		if (job->hierarchy.mount)
			add_groups_of(job, *pid, &tried);
}

static void free_job(struct shortage_job *job)
{
	vec_foreach(group, &job->groups)
		free(group->path);
	vec_free(&job->groups);
	vec_free(&job->pids);
	record_list_deinit(&job->made);
	free(job->hierarchy.mount);
	free(job);
}

static void hand_on(struct job *base)
{
	struct shortage_job *job = (struct shortage_job *)base;

	if (!job->owner) {
		free_job(job);
		return;
	}
	job->owner->is_reading = false;
	vec_foreach(record, &job->made.records)
		sink_take(job->owner->sink, record);
	record_list_deinit(&job->made);
}

static void choose_processes(struct shortages *shortages, uint64_t now)
{
	int_vec *pids = &shortages->job->pids;

	if (now >= shortages->forget_at) {
		u64map_deinit(&shortages->looked_up);
		shortages->forget_at = now + LOOK_UP_AGAIN_AFTER;
	}
	pids->count = 0;
	u64map_foreach(slot, &shortages->seen)
		if (pids->count < MOST_LOOKUPS && !u64map_get(&shortages->looked_up, slot->key))
			vec_push(pids, (pid_t)slot->key);
	vec_foreach(pid, pids)
		u64map_set(&shortages->looked_up, (uint64_t)*pid, 1);
	u64map_deinit(&shortages->seen);
}

void shortages_continue(struct shortages *shortages, uint64_t now)
{
	uint64_t resource = resource_of(RESOURCE_PATH, hash_string("cpu limits"));

	if (now < shortages->due || shortages->is_reading ||
	    !workers_accept(shortages->workers, resource))
		return;
	if (!shortages->job) {
		shortages->job =
			xcopy(&(struct shortage_job){ .owner = shortages, shortages->host },
			      sizeof *shortages->job);
		shortages->began_at = now;
	}
	choose_processes(shortages, now);
	/* A little early, so that a run that is pumped once a second has a reading each time. */
	shortages->due =
		now +
		CLAMP((now - shortages->began_at) / 2, FIRST_READING_AFTER, READ_EVERY) / 10 * 9;
	shortages->is_reading = true;
	shortages->job->job = (struct job){ read_counters, hand_on, "/sys/fs/cgroup", resource,
					    .is_routine = true };
	workers_submit(shortages->workers, &shortages->job->job);
}

void shortages_deinit(struct shortages *shortages)
{
	if (shortages->is_reading)
		shortages->job->owner = NULL;
	else if (shortages->job)
		free_job(shortages->job);
	u64map_deinit(&shortages->seen);
	u64map_deinit(&shortages->looked_up);
}
