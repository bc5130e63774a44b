/*
 * A record is one event on a machine: a sample, a new map, a fork and so on. The kernel, /proc and
 * recordings all deliver this one type, so the rest of heattop need not know the source.
 *
 * In this folder, decode.h and encode.h convert records from and to the kernel's binary form.
 * batch.h stores them in that form, and order.h merges the batches of all rings by time.
 * record_list.h keeps decoded records for later, and clip.h is for those after the end of a run.
 */
#pragma once

#include "api/types.h"
#include "api/wait_reason.h"
#include "base/build_id.h"
#include "base/clock.h"
#include "os/procfs.h"

enum record_type {
	RECORD_SAMPLE,
	RECORD_MAP,
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_SWITCH,
	RECORD_CGROUP,
	RECORD_LOST,
	RECORD_THROTTLE,
	RECORD_KSYMBOL,
	RECORD_CPU_TIME,
	RECORD_WAIT,
	RECORD_WATCH,
	RECORD_SHORTAGE,
	RECORD_USER_CHAIN, /* of earlier samples; only the reader of a recording sees it */
};

enum cpu_mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_GUEST_USER,
	MODE_GUEST_KERNEL,
	MODE_OTHER,
};

static inline bool mode_is_guest(enum cpu_mode mode)
{
	return mode == MODE_GUEST_USER || mode == MODE_GUEST_KERNEL;
}

static inline bool mode_is_kernel(enum cpu_mode mode)
{
	return mode == MODE_KERNEL || mode == MODE_GUEST_KERNEL;
}

/* Which file was mapped: the kernel gives either the build id or the inode. */
struct file_identity {
	uint64_t device, inode;
	uint32_t generation; /* 0 if unknown */
	struct build_id build_id;
};

/* A later sample that is like another in all but these. */
struct repeat {
	uint64_t time, ip;
	uint32_t period; /* 0 for that of the first sample */
	enum cpu_mode mode;
};

struct sample {
	uint64_t ip, period, cgroup;
	uint64_t address;          /* of the data that was touched, or 0; or see sample_wait_id() */
	const uint64_t *chain;     /* the kernel's call chain, with its PERF_CONTEXT markers */
	const uint64_t *registers; /* of user space; NULL for a kernel thread */
	const uint8_t *stack;      /* user memory from the stack pointer up */
	const void *raw;           /* what a BPF program has added (relay.h); or NULL */
	const struct repeat *repeats; /* only of a sample without a stack; see batch.h */
	uint32_t chain_length, register_count, stack_size, raw_size, repeat_count;
	uint16_t chain_limit; /* the most addresses that the kernel puts in `chain`; 0 if unknown */
	uint8_t event;        /* its index in the list of events */
	bool timed;           /* RECORD_CPU_TIME covers it; neither is ever of the idle task */
	bool begins_wait;     /* the stack at which its thread left the CPU, of no `event` */
	bool ends_wait;       /* the same for the stack at which it woke another */
	uint8_t ending;       /* if heattop has made the chain, how the stack ended; else 0 */
	bool compat;          /* the registers are a 32-bit program's */
	bool only_sp_and_pc;  /* the other registers are unknown */
	bool stack_filled;    /* there was more than the copy had room for */
	bool precise;         /* the registers may be of a later instruction than `ip` */
	bool lacks_user_part; /* any user stack that it had was left out, or never came */
};

static inline bool sample_is_of_wait(const struct sample *sample)
{
	return sample->begins_wait || sample->ends_wait;
}

/* The id of the RECORD_WAIT that a stack belongs to; 0 if it is for the next RECORD_SWITCH. */
static inline uint64_t sample_wait_id(const struct sample *sample)
{
	return sample_is_of_wait(sample) ? sample->address : 0;
}

/* A traced wait that has lasted so long is reported while it goes on, and again at its end. */
#define ANNOUNCE_AGE (100 * MILLISECOND)

/* A sleep or a time in the run queue, as the tracer reports it. Its stacks come before it. */
struct wait_record {
	uint64_t id;      /* when the thread left the CPU, so a sleep shares it with what follows */
	struct span span; /* it ends at FOREVER while the wait goes on */
	uint64_t weight;  /* the time that it stands for: its length, or more if it was drawn */
	uint64_t lock;    /* the address of a futex, or 0 */
	const char *resource, *waker_name;
	pid_t waker_pid, waker_tid; /* 0 unless the waker is a thread in our namespace */
	uint8_t reason;             /* an enum wait_reason; the stack may tell better */
	uint8_t waker;              /* an enum waker_kind */
	bool follows_sleep;         /* it is the time from a wake-up until the thread ran */
	bool is_for_work, before_watching;
};

static inline bool wait_record_is_runnable(const struct wait_record *wait)
{
	return wait->reason == REASON_RUNQUEUE || wait->reason == REASON_THROTTLED;
}

/* CPU time that was denied: by a cgroup's quota, or else by a hypervisor. All in nanoseconds. */
struct shortage_record {
	struct span span;
	uint64_t denied; /* added up over the CPUs */
	uint64_t wanted; /* that, and what was given: under a quota, in the throttled periods */
	uint64_t quota, period;
	const char *cgroup; /* "" for a hypervisor */
};

/*
 * In a kernel mode it is one of these, by its path:
 *   KERNEL_MAP_NAME, then a symbol  the kernel itself; `offset` is that symbol's address
 *   "[name]", or a .ko file         a module
 *   UNKNOWN_NAME                    where a module was
 *   any other                       an alias of the kernel's text at the address `offset`
 */
struct mapping {
	uint64_t start, end, offset;
	const char *path;
	struct file_identity identity;
	bool data; /* it is not executable */
};

/* The memory that a record points to is its sender's, and is valid only during the call. */
struct record {
	enum record_type type;
	enum cpu_mode mode;
	uint64_t time;
	uint64_t id; /* the kernel's id of the event that wrote it */
	/* -1 if unknown, as for a task being reaped; 0 for idle, or outside our namespace. */
	pid_t pid, tid;
	uint32_t cpu;   /* or UNKNOWN_CPU */
	bool synthetic; /* it describes what /proc shows rather than a change */
	union {
		struct sample sample;
		struct mapping map;
		struct wait_record wait;
		struct shortage_record shortage;
		/*
		 * Says how waits are watched from now on. The tracer repeats it after each scan:
		 * all waits that began more than ANNOUNCE_AGE before it have then been reported.
		 */
		struct {
			enum wait_watch kind;
			/* If not 0, it says only that waits may be missing up to this time. */
			uint64_t lost_until;
		} watch;
		uint64_t cpu_time; /* the nanoseconds that one tick of the timer stands for */
		struct {
			char name[COMM_SIZE];
			bool exec;
			bool follows_maps; /* a synthetic one, after all of its process's maps */
			pid_t parent;      /* of such a one; 0 if unknown */
		} comm;
		struct {
			pid_t pid, tid;
		} parent; /* of a fork */
		struct {
			bool out, preempted;
		} context_switch;
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
		struct {
			uint64_t count;
			bool side_band;   /* map and task records rather than samples */
			bool kernel_code; /* those side-band records are of generated kernel code */
			/* Side-band records up to this time may be missing; 0 if it only counts. */
			uint64_t until;
		} lost;
		struct {
			uint64_t start;
			uint32_t size;
			bool is_bpf, removed;
			const char *name;
		} ksymbol; /* code that the kernel generated */
		struct {
			uint64_t cookie; /* the samples have it in the chain's place */
			const uint64_t *addresses;
			uint32_t length;
		} user_chain;
	};
};

static inline void record_become_repeat(struct record *record, const struct repeat *repeat)
{
	record->time = repeat->time;
	record->mode = repeat->mode;
	record->sample.ip = repeat->ip;
	if (repeat->period)
		record->sample.period = repeat->period;
}

/* Turns a sample into the first of its repeats. Returns false if it has none. */
static inline bool record_next_repeat(struct record *record)
{
	if (!record->sample.repeat_count)
		return false;
	record->sample.repeat_count--;
	record_become_repeat(record, record->sample.repeats++);
	return true;
}

/* Whether it adds to the figures, rather than telling how to read other records. */
static inline bool record_is_measurement(const struct record *record)
{
	return record->type == RECORD_SAMPLE || record->type == RECORD_SWITCH ||
	       record->type == RECORD_CPU_TIME || record->type == RECORD_WAIT;
}

struct record_sink {
	void (*take)(void *context, const struct record *record);
	void *context;
};

static inline void sink_take(struct record_sink sink, const struct record *record)
{
	sink.take(sink.context, record);
}

#define KERNEL_MAP_NAME "[kernel.kallsyms]"
#define GUEST_KERNEL_MAP_NAME "[guest.kernel.kallsyms]"
#define ANONYMOUS_MAP_NAME "//anon"

/* Whether no file on any disk or in any memfd is behind the map. The vDSO is not anonymous. */
bool mapping_is_anonymous(const struct mapping *map);
/*
 * Whether it is anonymous, and has the name that the kernel gives to such memory if it is shared.
 */
bool mapping_is_shared_memory(const struct mapping *map);
