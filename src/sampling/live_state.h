/* What live.c shares with the other live_*.c files. */
#pragma once

#include "api/notices.h"
#include "record/exec_watch.h"
#include "sampling/bpf/relay.h"
#include "sampling/events/dither.h"
#include "sampling/plan.h"
#include "sampling/proc/kernel_maps.h"
#include "sampling/proc/scanner.h"
#include "sampling/proc/shortages.h"
#include "sampling/settings.h"
#include "sampling/targets/left_out.h"
#include "sampling/waits/outsiders.h"
#include "sampling/waits/tracer.h"

enum channel_name {
	KERNEL_CODE,
	SIDE_BAND,
	SAMPLES,
	FIXED_SAMPLES,
	WAITS,       /* context switches, where waits cannot be traced */
	RELAYED,     /* samples of the three before, which a BPF program has added to */
	WAIT_STACKS, /* the tracer writes to these two */
	WAIT_REPORTS,
	CHANNELS
};

struct live {
	struct sampling_settings settings; /* a shallow copy */
	/* What -G names, if its processes are followed because no event can be opened for it. */
	struct {
		const char *name;
		int_vec pids;
	} unit;
	struct planner planner;
	struct targets targets;
	struct attachment attachment;
	struct channel channels[CHANNELS];
	bool per_cpu[CHANNELS];
	bool outdated[CHANNELS]; /* it is to be reopened, once its last change is complete */
	struct {
		uint64_t told, reported; /* records: by the kernel to us, and by us to the sink */
		struct span uncounted;   /* when its rings were full, until the count is known */
		uint64_t found_at;       /* when that was first seen */
	} losses[CHANNELS];
	struct relay relay;
	struct dither dither;
	struct module_watch modules;
	uint64_t device_changes, cores_signature;
	bool cpus_unchecked;
	bool has_moved_to_cpus;
	bool missed_changes; /* of tasks, which the next pump must report as a loss */
	int device_changes_fd;

	uint64_t changed_at; /* the time of the latest record that was no sample */
	/* The next sample is most often of the same event and thread. It lasts until any change. */
	struct {
		uint64_t id;
		pid_t tid;
		struct claim {
			/* Its place, or -1 if the record does not count. */
			int event;
			bool of_waits;
		} claim;
	} last_claim;
	struct order order;
	struct scanner scanner;
	struct record_sink sink;
	struct notices *notices;
	uint64_t start_time, complete_until, discovered_at, rate_checked_at, ticks_counted_at;
	uint64_t ends_at; /* later records count only for the waits before; or FOREVER */
	bool behind;
	struct shortages shortages;
	uint32_t stack_copy, most_stack_copy;
	struct {
		uint64_t births, deaths, counted_since;
		bool answered;
	} turnover;
	struct live_waits {
		enum wait_watch watch;
		uint64_t since, lost_until;
		bool has_begun; /* the sink has been told */
		bool awaits_exec;
		struct tracer *tracer; /* or NULL */
		struct outsiders outsiders;
		/* What the latest scan found. It waits for the records to reach `scanned_at`. */
		scanned_wait_vec ongoing;
		uint64_t scan_began_at, scanned_at; /* the latter is 0 once that is done */
		uint64_t next_scan, complete_until;
		uint64_t count, counted_since; /* an estimate of the sleeps */
	} waits;
	struct live_switches {
		uint64_t period, changed_at, earlier_period;
		uint64_t count, counted_since, latest;
		bool sleepers_due;
	} switches;
	struct exec_watch execs;
	/* The targets whose events the kernel has taken away, until they are dealt with. */
	VEC(struct detached {
		pid_t pid;
		uint64_t time;
		char name[COMM_SIZE];
	}) detached;
	size_t detachments; /* in the whole run */
	int_vec reattached; /* those whose maps the next pump must read from /proc */
	bool misses_targets;
	struct left_out left_out;
	/* While descendants are being taken in: */
	struct live_tree {
		struct u64map attached_at; /* by pid; FOREVER for those in `unattached` */
		int_vec unattached;
		int_vec candidates; /* those that were no targets yet when /proc was listed */
		uint64_t listed_at; /* or 0 */
	} tree;
};

/* What a channel would be opened with now. */
struct channel_plan live_plan(const struct live *live, enum channel_name name);

/* Opens a channel as it is planned now, or changes it to that. A failure leaves it as it was. */
bool live_open_channel(struct live *live, enum channel_name name, struct error *error);

/* Follows the kernel's limit on rates. Returns whether that has outdated any events. */
bool live_check_rate_limit(struct live *live);

/* Deals with the errno, if it is not 0, of attaching a channel to one more process. */
void live_note_attach_problem(struct live *live, pid_t pid, int problem);

/* Attaches all channels to one more process. Returns the errno if it refuses, and else 0. */
int live_attach_process(struct live *live, pid_t pid);

/* Whether events can be opened on the threads of the targets and of `more`, which may be NULL. */
bool live_descriptors_suffice(const struct live *live, const int_vec *more);

/* The first outdates the events that are on tasks, so that the second puts them on the CPUs. */
void live_move_to_cpus(struct live *live);
void live_reopen_outdated(struct live *live);

/* In live_losses.c. Queues what the rings have lost. Returns the time up to which that is known. */
uint64_t live_queue_losses(struct live *live);

/* In live_relay.c. Tells the BPF program of the events that have just been opened for it. */
void live_set_relay_outputs(struct live *live, enum channel_name name);

/* In live_waits.c. The first takes what the tracer has written, and the second all but samples. */
void live_pass_traced(struct live *live, struct record *record);
void live_waits_observe(struct live *live, const struct record *record);
/* Whether the sink gets the records of a process's maps and threads. */
bool live_has_map_records(const struct live *live, pid_t pid);
/* The first returns how far the pump may go, and the second whether it has done all that is due. */
uint64_t live_waits_before_pump(struct live *live);
bool live_waits_after_pump(struct live *live);

/* In live_setuid.c. The first takes note of a false exit, and the second attaches again. */
void live_note_detached(struct live *live, const struct record *exit, const char *program);
void live_attach_detached(struct live *live);

/* In live_tree.c. The first must be told of each new target, and the second follows each pump. */
void live_tree_observe_fork(struct live *live, const struct record *fork);
void live_tree_continue(struct live *live);
void live_tree_deinit(struct live_tree *tree);
