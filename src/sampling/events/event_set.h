/*
 * Some events, opened together on whole CPUs or on tasks, and all writing to one set of rings.
 *
 * This folder names and opens perf events. event_list.h parses their names into an event_spec.h,
 * with pmu.h and tracepoint.h for those that the kernel lists. access.h finds what this user may
 * open, cores.h fits events to hybrid CPUs, rate.h knows how often each can be sampled, and
 * dither.h varies the period of clock events.
 */
#pragma once

#include "base/u64map.h"
#include "sampling/events/cores.h"
#include "sampling/rings/ring_set.h"

struct open_event {
	int fd;
	uint64_t id;
};

struct event_set {
	const struct host *host;
	const struct cores *cores;
	VEC(struct perf_event_attr) attrs;
	struct ring_set *rings; /* borrowed; they decide the CPUs */
	bool per_cpu;
	int program; /* a BPF program for the events that take stacks; or 0 */
	VEC(struct open_event) open;
	struct u64map event_of_id; /* the index in `attrs`, plus one */
	uint64_t lost_by_closed;   /* records, of the events that have been closed */
};

/* All of these return an errno. */

/* Opens the events, disabled, on every CPU, for the cgroup if its descriptor is not -1. */
int event_set_open_cpus(struct event_set *set, int cgroup);

/* Opens them on one thread, running at once unless they await its exec. */
int event_set_open_thread(struct event_set *set, pid_t tid);

/* Opens them on each thread of a process. On failure, *failed is the thread. */
int event_set_open_process(struct event_set *set, pid_t pid, pid_t *failed);

/* Sets `program`. The tasks that have inherited the events so far do not get it. */
void event_set_attach(struct event_set *set, int program);

void event_set_enable(const struct event_set *set, bool enabled);

/* Returns the share of time for which a multiplexed event had a counter; else 1. */
double event_set_running(const struct event_set *set, size_t event);

/* The records that its events have lost, where the kernel tells. */
uint64_t event_set_lost(const struct event_set *set);

/* Closes the events whose task, and all that inherited from it, have exited. */
void event_set_close_ended(struct event_set *set);
void event_set_deinit(struct event_set *set);
