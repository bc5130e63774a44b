/*
 * Traces waits with BPF, which knows far more of them than the kernel's records of context switches
 * tell, and costs the targets less.
 *
 * tracer.bpf.c is the program, with the *.bpf.h files as its parts, and protocol.h has what it
 * exchanges with heattop. This module loads it and runs its scans. reports.c turns what it reports
 * into records, ongoing.c adds the stacks of the waits that a scan has found, and
 * outsiders.c keeps the maps of the wakers that are no targets up to date.
 */
#pragma once

#include "sampling/bpf/relay.h"
#include "sampling/targets/targets.h"
#include "sampling/waits/protocol.h"

struct tracer;

struct tracer_settings {
	const struct targets *targets;
	int cgroup;    /* a descriptor of one that they must be in; or -1 */
	uint64_t rate; /* about how many waits a second each CPU may report */
	bool takes_stacks;
	bool finds_waits; /* those that are going on already */
};

/* It takes over a tenth of a second. On NULL, *instead says why it cannot be used. */
struct tracer *tracer_load(const struct tracer_settings *settings, enum wait_watch *instead);
/* NULL is allowed. */
void tracer_unload(struct tracer *tracer);

/* The maps of the events to write to. They must be filled in before the start. */
struct relay tracer_stack_relay(const struct tracer *tracer);
struct relay tracer_report_relay(const struct tracer *tracer);

/* Attaches the program and finds the targets. */
bool tracer_start(struct tracer *tracer, enum wait_watch *instead);

/* Traces those processes too, or those threads if the targets are threads. */
void tracer_add_targets(struct tracer *tracer, const int_vec *ids);

typedef VEC(struct scanned_wait) scanned_wait_vec;

/* Appends the waits that have lasted for ANNOUNCE_AGE, and that no earlier scan has reported. */
void tracer_scan(struct tracer *tracer, scanned_wait_vec *found);
/* Has the next scan report those too that earlier ones have. */
void tracer_forget_scans(struct tracer *tracer);

/* What a program for scripts needs to take the stacks in the tracer's place (output.bpf.h). */
struct wait_hooks {
	int requests, stacks, reports;   /* maps to share */
	int waker_walker, return_walker; /* maps to put its programs in */
	bool returns_by_kprobe;
};

struct wait_hooks tracer_hooks(const struct tracer *tracer);
