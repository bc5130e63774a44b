#include "sampling/events/event_set.h"

#include "base/number.h"
#include "os/file.h"
#include "sampling/events/rate.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>

/*
 * A process's threads are listed until no new one shows, or MAX_LISTINGS times. Any that start
 * later inherit the events.
 */
enum {
	MAX_LISTINGS = 4,
	MAX_EVENTS_READ = 4096,
};

/* A kernel that knows no PMU in a generic event's config picks the CPU's by itself. */
static int open_on_core(const struct event_set *set, struct perf_event_attr attr,
			uint64_t generic_config, pid_t target, int cpu, unsigned long flags)
{
	int fd = set->host->open_event(&attr, target, cpu, flags);

	if (fd >= 0 || attr.config == generic_config)
		return fd;
	attr.config = generic_config;
	return set->host->open_event(&attr, target, cpu, flags);
}

/* A tracepoint or a probe refuses this kind of program, and its samples stay as they are. */
static void attach_program(const struct event_set *set, const struct perf_event_attr *attr, int fd)
{
	if (set->program && attr->sample_stack_user)
		ioctl(fd, PERF_EVENT_IOC_SET_BPF, set->program);
}

static int open_everywhere(struct event_set *set, pid_t target, unsigned long flags, bool disabled)
{
	vec_foreach(ring, &set->rings->rings) {
		for (size_t event = 0; event < set->attrs.count; event++) {
			struct perf_event_attr attr = set->attrs.items[event];
			uint64_t id = 0;

			attr.disabled = disabled || attr.enable_on_exec;
			if (!cores_fit_event(set->cores, ring->cpu, &attr))
				continue;
			auto_close int fd = open_on_core(set, attr, set->attrs.items[event].config,
							 target, ring->cpu, flags);

			if (fd < 0)
				return errno;
			attach_program(set, &attr, fd);
			if (attr.inherit && rate_clock_period(&attr))
				rate_reset_clock(fd, &attr);
			if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
			    ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
				return errno;
			u64map_set(&set->event_of_id, id, event + 1);
			vec_push(&set->open, { take_fd(&fd), id });
		}
	}
	return 0;
}

int event_set_open_cpus(struct event_set *set, int cgroup)
{
	return open_everywhere(set, cgroup, cgroup >= 0 ? PERF_FLAG_PID_CGROUP : 0, true);
}

int event_set_open_thread(struct event_set *set, pid_t tid)
{
	int problem = open_everywhere(set, tid, 0, false);

	/* Newer kernels refuse to redirect an event whose task has just exited. */
	return problem == ENODEV ? ESRCH : problem;
}

int event_set_open_process(struct event_set *set, pid_t pid, pid_t *failed)
{
	CLEANUP(u64map_deinit) struct u64map seen = { 0 };
	size_t known = SIZE_MAX;

	for (int listing = 0; listing < MAX_LISTINGS && known != seen.count; listing++) {
		CLEANUP(int_vec_free) int_vec tids = { 0 };

		known = seen.count;
		*failed = pid;
		if (!file_list_numbers(&tids, "%s/%d/task", set->host->proc, pid) &&
		    errno == EMFILE)
			return EMFILE;
		vec_foreach(tid, &tids) {
			if (u64map_get(&seen, (uint64_t)*tid))
				continue;
			u64map_set(&seen, (uint64_t)*tid, 1);
			int problem = event_set_open_thread(set, *tid);

			if (problem && problem != ESRCH) {
				*failed = *tid;
				return problem;
			}
		}
	}
	return 0;
}

void event_set_attach(struct event_set *set, int program)
{
	set->program = program;
	vec_foreach(event, &set->open)
		attach_program(set, &set->attrs.items[u64map_get(&set->event_of_id, event->id) - 1],
			       event->fd);
}

void event_set_enable(const struct event_set *set, bool enabled)
{
	vec_foreach(event, &set->open)
		ioctl(event->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct reading {
	uint64_t value, enabled, running, lost;
};

/* All zeros if it cannot be read. */
static struct reading read_event(const struct open_event *event)
{
	struct reading reading = { 0 };

	return read(event->fd, &reading, sizeof reading) > 0 ? reading : (struct reading){ 0 };
}

uint64_t event_set_lost(const struct event_set *set)
{
	uint64_t lost = set->lost_by_closed;

	vec_foreach(event, &set->open)
		lost += read_event(event).lost;
	return lost;
}

double event_set_running(const struct event_set *set, size_t event)
{
	size_t copies = set->per_cpu ? 1 : set->rings->rings.count;
	double enabled = 0, running = 0;

	for (size_t i = 0, count = 0;
	     i < set->open.count && count < roundup(MAX_EVENTS_READ, copies); i++) {
		if (u64map_get(&set->event_of_id, set->open.items[i].id) != event + 1)
			continue;
		struct reading times = read_event(&set->open.items[i]);

		/* A task's event for one CPU counts as enabled while the task is on any. */
		enabled += (double)times.enabled / (double)copies;
		running += (double)times.running;
		count++;
	}
	return running > 0 && running < enabled ? running / enabled : 1;
}

void event_set_close_ended(struct event_set *set)
{
	size_t kept = 0;

	vec_foreach(event, &set->open) {
		struct pollfd state = { .fd = event->fd };

		if (poll(&state, 1, 0) > 0 && state.revents & POLLHUP) {
			set->lost_by_closed += read_event(event).lost;
			u64map_remove(&set->event_of_id, event->id);
			close(event->fd);
		} else {
			set->open.items[kept++] = *event;
		}
	}
	set->open.count = kept;
}

void event_set_deinit(struct event_set *set)
{
	vec_foreach(event, &set->open)
		close(event->fd);
	vec_free(&set->open);
	vec_free(&set->attrs);
	u64map_deinit(&set->event_of_id);
	set->rings = NULL;
	set->lost_by_closed = 0;
}
