/*
 * A machine's processes, threads and maps, as of the last record that was applied to it. The host
 * is one machine, and each KVM guest another.
 *
 * Threads share their process's maps (map_set.c), and a fork shares them until either side changes
 * them. apply.c applies records, with kernel.c for the kernel's maps and data.c for those of data.
 * resolve.c turns an address into a DSO and an offset, which is all that the profile keeps of it,
 * runtime.c finds a process's language runtime, and command_line.c follows its command line.
 */
#pragma once

#include "dso/dso_set.h"
#include "machine/command_line.h"
#include "machine/map_set.h"

struct process {
	uint64_t serial; /* unlike its pid, never reused */
	pid_t pid, ancestors[3];
	char name[COMM_SIZE];
	uint32_t renames; /* of any of its threads, or of its command line */
	size_t threads, live_threads;
	struct map_set *maps;      /* the executable ones */
	struct map_set *data_maps; /* all, if the machine tracks data */
	uint32_t known_in; /* the machine's epoch in which all of its maps were last known; or 0 */
	uint32_t checked_in; /* that in which those that may have changed were withdrawn; or 0 */
	bool scan_has_holes; /* a reading of /proc is under way, and some of it fell in a gap */
	uint64_t looked_up_at;
	size_t most_maps;       /* in either set, before it is thinned */
	uint64_t program_since; /* the time of its fork or latest exec, if that was seen; or 0 */
	struct dso *generated;  /* once it has run generated code */
	const struct runtime *runtime; /* of that code */
	struct vm *vm;                 /* if its runtime's frames can be read; else NULL */
	struct vm *interpreter;        /* the same for an interpreter, which it may have as well */
	uint64_t runtime_sought_at;
	uint64_t new_files_from; /* when it first mapped a file after that search; or FOREVER */
	char *jitdump_path;
	struct command_line command_line;
	uint64_t command_line_due; /* a record from this time on needs another reading of that */
	bool has_renamed_child;    /* one has rewritten the command line that it was forked with */
	uint64_t started;          /* as /proc gives it; 0 until that has been read */
	struct machine *guest;     /* if it is a VMM */
};

struct thread {
	uint64_t serial;
	pid_t tid;
	struct process *process;
	char comm[COMM_SIZE];
	bool named, exited;
	uint64_t cgroup; /* its id, as of the latest sample */
	/* For the machine's user: the context of its latest sample, and what that was made from. */
	struct context_memo {
		uint64_t cgroup;
		uint32_t generation, renames, data, state;
		uint32_t context;
	} memo;
};

struct exited_thread {
	uint64_t time;
	pid_t tid;
	uint64_t serial;
};

struct machine {
	struct dso_set *dsos;
	struct machine *host; /* it may be this one */
	pid_t vmm;            /* of a guest */
	bool tracks_data;
	struct interpreters *interpreters; /* borrowed; NULL if scripts are not read */
	bool has_had_vm;                   /* in any process */
	struct u64map processes, threads;  /* by id */
	struct dso *kernel;                /* it has all the kernel addresses that no map has */
	struct map_set *kernel_maps, *ksymbols; /* the latter lie in the gaps of modules too */
	struct u64map cgroups;                  /* id → path */
	VEC(struct exited_thread) exited; /* samples can follow an exit, so these stay a moment */
	VEC(uint64_t) vanished; /* the serials of threads that were replaced without an exit; for
				   its user to empty */
	uint64_t generated_code_at; /* when any was last sampled */
	uint64_t last_serial;       /* the host's serves all */
	uint64_t gap_end;           /* map and task records may be missing up to this time; or 0 */
	uint32_t epoch;             /* a new one begins whenever map or task records are lost */
};

/* The machine must not move afterwards. */
void machine_init(struct machine *machine, struct dso_set *dsos);
void machine_deinit(struct machine *machine);

/* It takes the place of any earlier process with that pid, which its threads keep alive. */
struct process *machine_add_process(struct machine *machine, pid_t pid);
/* Finds a process, or adds it. */
struct process *machine_process(struct machine *machine, pid_t pid);
/* It takes the place of any earlier thread with that id, which is freed. */
struct thread *machine_add_thread(struct machine *machine, struct process *process, pid_t tid);

void thread_set_name(struct thread *thread, const char *comm);
/* Drops all that an exec ends. */
void process_forget_program(struct process *process);
void machine_forget_cgroups(struct machine *machine);

/* The guest that a process runs, made if need be; and its thread that one of the VMM's runs. */
struct machine *machine_guest(struct machine *host, struct process *vmm);
struct thread *machine_guest_thread(struct machine *guest, pid_t tid);

static inline struct process *machine_find_process(const struct machine *machine, pid_t pid)
{
	return u64map_get_pointer(&machine->processes, (uint32_t)pid);
}

static inline struct thread *machine_find_thread(const struct machine *machine, pid_t tid)
{
	return u64map_get_pointer(&machine->threads, (uint32_t)tid);
}

struct thread *machine_make_thread(struct machine *machine, pid_t pid, pid_t tid);

/* Finds a thread, or makes it and its process. */
static inline struct thread *machine_thread(struct machine *machine, pid_t pid, pid_t tid)
{
	if (pid < 0 || tid < 0)
		pid = tid = -1;

	struct thread *thread = machine_find_thread(machine, tid);

	return thread && thread->process->pid == pid ? thread
						     : machine_make_thread(machine, pid, tid);
}

/* Frees the threads that exited before `time`, and each process with its last thread. */
void machine_reap(struct machine *machine, uint64_t time);

/* Marks the DSOs that are still mapped. */
void machine_mark_dsos(const struct machine *machine);

/* How a file that the thread has mapped can be reached. */
struct file_user thread_as_user(const struct thread *thread, const struct map *map);
