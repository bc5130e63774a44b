/* What heattop and the BPF program for waits hand each other. It is compiled for both. */
#pragma once

#include "api/wait_reason.h"
#include "record/relay.h"

#include <stdbool.h>

/* What a system call tells of a wait inside it. */
enum syscall_kind {
	SYSCALL_UNKNOWN,
	SYSCALL_FILE, /* its first argument is a descriptor, as in the next */
	SYSCALL_FILE_LOCK,
	SYSCALL_PATH, /* its first argument is a path */
	SYSCALL_PATH_AT,
	SYSCALL_FUTEX,
	SYSCALL_LOCK,
	SYSCALL_POLL,
	SYSCALL_SELECT,
	SYSCALL_EPOLL,
	SYSCALL_SLEEP,
	SYSCALL_WAIT4,
	SYSCALL_CHILD,
	SYSCALL_SIGNAL,
	SYSCALL_DISK,
};

enum traced_scope {
	TRACED_ALL,
	TRACED_PROCESSES, /* those in the map `targets` */
	TRACED_THREADS,
	TRACED_USER,
};

enum {
	CALL_NUMBERS = 512,
	WAITS_A_PERIOD = 32, /* see pace.bpf.h */
	TRACED_NAME_SIZE = 16,
	LONGEST_PATH_PART = 256,
	RESOURCE_TEXT_SIZE = 256,
	TRACED_REGISTERS = 33,
	TRACED_KERNEL_FRAMES = 48,
};

/* heattop may change these at any time. */
struct trace_settings {
	uint64_t cgroup; /* the id of one that the targets must be in, or 0 */
	uint64_t pace_period;
	uint64_t announce_age;   /* a wait that has lasted so long is reported before it ends */
	uint32_t announce_round; /* when it changes, such waits are reported again */
	uint32_t pid_namespace;  /* the inode of heattop's */
	uint32_t scope, uid;
	bool finds_targets; /* the next scan does */
	bool finds_waits;   /* the targets that it finds may be waiting already */
	bool inherits, takes_stacks;
	uint8_t calls[CALL_NUMBERS]; /* an enum syscall_kind for each */
};

struct traced_waker {
	uint32_t kind; /* an enum waker_kind */
	int32_t pid, tid;
	char name[TRACED_NAME_SIZE];
};

enum awaited_kind {
	AWAITED_NONE,
	AWAITED_ADDRESS, /* `number` */
	AWAITED_CHILD,   /* `number` is its pid */
	AWAITED_PIPE,    /* `number` is its inode */
	AWAITED_TEXT,
	AWAITED_PATH_PARTS, /* the names from the file up to the root, each ending with a zero */
	AWAITED_CUT_PATH,   /* the same, but they end before the root */
	AWAITED_IPV4,
	AWAITED_IPV6,
	AWAITED_UNIX, /* `number` is its inode, and `text` its address or its peer's */
};

struct traced_resource {
	uint64_t number;
	uint8_t reason, kind;
	uint8_t is_for_work; /* nothing is held up by it, as far as the kernel can tell */
	uint16_t text_size;
	struct traced_end {
		uint8_t address[16];
		uint16_t port; /* in host order; 0 if there is no such end */
	} local, remote;
	char text[RESOURCE_TEXT_SIZE + LONGEST_PATH_PART]; /* `text_size` of it is used */
};

/*
 * One absence of a thread from the CPU: a sleep and then a time in the run queue, or only the
 * latter. Each part has a weight, which is the time that it stands for, or 0 if it is left out.
 */
struct traced_wait {
	uint64_t left_at;  /* the CPU; it also ties the stacks to this wait */
	uint64_t woken_at; /* `left_at` if it was preempted; 0 while it sleeps */
	uint64_t back_at;  /* 0 while it waits */
	uint64_t sleep_weight, queue_weight;
	uint8_t was_preempted, was_throttled, before_watching;
	struct traced_waker waker;
	struct traced_resource resource;
};

/* It comes before the stack of a waker that is no target. */
struct traced_outsider {
	uint64_t program;    /* a number that changes with an exec or a reuse of the pid */
	uint64_t code_pages; /* changes when it maps or unmaps code */
	char name[TRACED_NAME_SIZE];
};

/* What a scan reports of a wait that is still going on. */
struct scanned_wait {
	int32_t pid, tid;
	uint32_t cpu, kernel_frames;
	uint64_t cgroup;
	uint64_t sleeps;    /* its voluntary context switches so far */
	bool has_registers; /* of a 64-bit program; they are numbered as perf events number them */
	uint64_t registers[TRACED_REGISTERS];
	uint64_t kernel_stack[TRACED_KERNEL_FRAMES];
	struct traced_wait wait;
};

/* Each CPU has a request (output.bpf.h) for each hook, as a wake-up can interrupt a return. */
enum request_slot {
	SLOT_OF_WAKER,
	SLOT_OF_RETURN,
	REQUEST_SLOTS
};

/* The ids in a relay_header of what the program writes. No event has them. */
#define RELAYED_WAIT UINT64_C(0xfffffffffffffff0)
#define RELAYED_OUTSIDER (RELAYED_WAIT + 1)
/* Of samples. The header's `address` is the wait's `left_at`. */
#define RELAYED_WAIT_STACK (RELAYED_WAIT + 2)
#define RELAYED_WAKER_STACK (RELAYED_WAIT + 3)
