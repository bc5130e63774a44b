/*
 * The running kernel as one stream of records, in order and only of the targets.
 *
 * plan.c turns the settings into events (events/), and a channel attaches some of them to the
 * targets (targets/) and to its rings, which a thread empties (rings/). What existed before the
 * start comes from /proc (proc/) and from the kernel's list of BPF programs (bpf/). live.c opens
 * all that, live_pump.c hands on the records, live_losses.c counts those that were lost,
 * live_adapt.c changes the events while they run, live_relay.c attaches a BPF program to them,
 * live_waits.c watches waits, live_setuid.c follows a target that gains privileges, and
 * live_tree.c takes in the descendants that were there first.
 */
#pragma once

#include "api/notices.h"
#include "os/workers.h"
#include "record/record.h"
#include "sampling/bpf/relay.h"
#include "sampling/settings.h"

struct early_unwinder;
struct live;

/* Starts sampling. All but `error` must outlive it. The workers read /proc. NULL on failure. */
struct live *live_open(const struct host *host, const struct sampling_settings *settings,
		       struct notices *notices, struct workers *workers, struct record_sink sink,
		       struct error *error);
void live_close(struct live *live);

/* The events, each with its present rate. */
const event_spec_vec *live_events(const struct live *live);

/* The scope that is sampled, which is never SCOPE_DEFAULT. */
enum scope_kind live_scope(const struct live *live);
size_t live_cpu_count(const struct live *live);
uint64_t live_start_time(const struct live *live);
/* Before the first live_pump(): moves the start to the present, and drops the samples so far. */
void live_start_anew(struct live *live);

/* Whether the sink hears of all code that the kernel generates and frees. */
bool live_follows_ksymbols(const struct live *live);

/* As event_set_running(); 1 where there is no telling. */
double live_running(const struct live *live, size_t event);

/* Hands the sink the kernel's maps. To be called once, before the first live_pump(). */
void live_describe_kernel(struct live *live);

/* Hands the sink the code that the kernel has generated and still has. */
void live_describe_kernel_code(struct live *live);

/* Scans at once all that it would scan in the background. */
void live_finish_scan(struct live *live);

/* Whether samples have their cgroup. */
bool live_has_cgroups(const struct live *live);

/* Readable when live_pump() should be called ahead of time. */
int live_fd(const struct live *live);

/*
 * Hands the sink a bounded number of records, none later than `until`. Returns the time up to
 * which all have been handed over. Before `loose_until`, samples may overtake each other.
 */
uint64_t live_pump(struct live *live, uint64_t until, uint64_t loose_until);

/* From that time on, it hands the sink only what tells of the waits before. */
void live_end_at(struct live *live, uint64_t time);

/*
 * Traced waits are known some time after they began. These give the least that this takes, the time
 * before which all are known, when the next scan can bring that forward (0 if they are not traced),
 * and whether a scan only needs a pump in a moment.
 */
uint64_t live_waits_lag(const struct live *live);
uint64_t live_waits_complete_until(const struct live *live);
uint64_t live_next_scan(const struct live *live);
bool live_awaits_scan(const struct live *live);

/* For the end of a run: hands the sink the count of any loss whose time is not known. */
void live_report_last_losses(struct live *live);

/* Whether live_pump() has more to do at once. */
bool live_is_busy(const struct live *live);
/* Whether only samples have come for a while, so that the next pump can wait. It is cheap. */
bool live_is_calm(const struct live *live);
/* Before `until`, live_fd() tells of any other record within the time `every`, unless that is 0. */
void live_watch_changes(struct live *live, uint64_t every, uint64_t until);

bool live_targets_ended(const struct live *live);

/* Whether some target could not be sampled. A notice says why. */
bool live_misses_targets(const struct live *live);

/* Up to when descendants that matter were left out: FOREVER if they still are, 0 if none were. */
uint64_t live_leaves_out_until(const struct live *live);

/* These hand the sink what /proc and /sys say, at once. The sink itself may call them. */
bool live_look_up_process(struct live *live, pid_t pid); /* false if it must be asked again */
void live_look_up_thread(struct live *live, pid_t pid, pid_t tid);
void live_look_up_cgroups(struct live *live);

/* As scanner_finds_replaced(). The sink may call it. */
bool live_is_replaced(struct live *live, pid_t pid);

/* Hands on an exit whose record was lost. */
void live_report_exit(struct live *live, pid_t pid, pid_t tid, uint64_t time);

/*
 * Opening and closing events can take long. These functions do all of that, and never call the
 * sink, so the sink's lock need not be held.
 */

/* Changes the sampling as the targets show the need. Call it after each pump. */
void live_adapt(struct live *live);

/* How much of the stack a sample copies, and a request to change that, which may be put off. */
uint32_t live_stack_copy(const struct live *live);
void live_set_stack_copy(struct live *live, uint32_t size);

/* Has that program see all samples with stacks from now on. Call it once at most. */
void live_relay(struct live *live, struct relay relay);

/* Samples the targets' descendants that were left out from now on, and counts them. */
bool live_include_descendants(struct live *live, size_t *count, struct error *error);

/* Starts or stops reporting waits. Stopping cannot fail. */
bool live_watch_waits(struct live *live, bool watch, struct error *error);

/* It lasts until waits are no longer watched. NULL if they are not traced. */
struct tracer *live_tracer(const struct live *live);

/* Call it after a pump. If the sink is up to date, samples are unwound early until the next one. */
void live_unwind_early(struct live *live, const struct early_unwinder *unwinder);
