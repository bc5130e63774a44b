/*
 * A set of events with its rings, attached to the targets. An event's attributes are fixed once
 * it is open, so a channel changes them by opening a second set and retiring the first.
 */
#pragma once

#include "sampling/events/event_set.h"
#include "sampling/rings/reader.h"
#include "sampling/targets/targets.h"

/* A fork copies its parent's events a little before it writes its record. */
#define FORK_DURATION (100 * MILLISECOND)

/* What all channels share. */
struct attachment {
	const struct host *host;
	const struct cores *cores;
	struct reader *reader;
	struct targets *targets;
};

struct channel_plan {
	struct perf_event_attr attrs[MAX_EVENTS + 1]; /* all with one layout */
	uint8_t places[MAX_EVENTS + 1];               /* of each, among the events of the run */
	size_t count;
	const int_vec *cpus;
	/* On CPUs, picking out the targets afterwards, rather than on their threads. */
	bool per_cpu;
	int cgroup; /* a descriptor, or -1 */
	size_t ring_size, least_ring_size;
	bool side_band; /* it must then see every thread of a target, sampled or not */
	bool kernel_code, of_waits;
	bool is_relayed; /* its events are those that `program` of other channels writes to */
	int program;     /* as in an event set */
};

/* All zeros is a closed one. */
struct channel {
	struct event_set current, retiring;
	uint8_t places[MAX_EVENTS + 1];
	uint64_t changed_at;
	struct u64map newest_id; /* by thread, CPU and event */
	/* What it knows of losses from the sets that it has closed: */
	uint64_t lost;
	struct overflow overflow;
};

/* Opens the channel, or changes an open one. A failure leaves it as it was. */
bool channel_open(struct channel *channel, const struct attachment *to,
		  const struct channel_plan *plan, struct error *error);
void channel_close(struct channel *channel, const struct attachment *to);

static inline bool channel_is_open(const struct channel *channel)
{
	return channel->current.rings;
}

static inline bool channel_is_changing(const struct channel *channel)
{
	return channel->retiring.rings;
}

/* Attaches to one more process. Returns an errno. */
int channel_add_process(struct channel *channel, pid_t pid);

/* Each fork of a new target, and each exit, must be told. The first returns an errno. */
int channel_note_fork(struct channel *channel, const struct record *fork);
void channel_note_exit(struct channel *channel, pid_t tid);

/* Completes a change once all records up to `time` have been seen. */
void channel_finish_change(struct channel *channel, const struct attachment *to, uint64_t time);

/* The place of the event that wrote a record; -1 if it is not ours, or is a duplicate. */
int channel_claim(struct channel *channel, const struct attachment *to,
		  const struct record *record);

/* When its rings were full, since the last call. */
struct overflow channel_take_overflow(struct channel *channel, const struct attachment *to);

/* All the records that it has ever lost, if the kernel's events count them. */
uint64_t channel_lost(const struct channel *channel);

/* As event_set_running(), for the event at that place. */
double channel_running(const struct channel *channel, size_t place);

/* Says in the log what an open channel consists of. */
void channel_log(const struct channel *channel, const char *purpose);
