/* The code that one process has generated, followed through the files that it writes. */
#pragma once

#include "api/notices.h"
#include "os/procfs.h"
#include "perfdata/origin.h"
#include "runtime/jit_code.h"

#define MAX_JIT_MAP_SIZE (512 * MIB)

enum runtime {
	RUNTIME_UNKNOWN,
	RUNTIME_NODE,
	RUNTIME_JVM,
	RUNTIME_DOTNET,
	RUNTIME_ERLANG,
	RUNTIME_PYTHON,
};

/* The runtime that a file of this base name belongs to. */
enum runtime runtime_of_file(const char *name);

/* How far one file has been read. */
struct jit_file {
	char *path; /* in the process's root; NULL if it has none */
	uint64_t inode, modified, size, done;
	uint64_t tail_hash; /* of the bytes before `done`, to tell a rewrite from growth */
};

struct jit {
	pid_t pid, tid; /* the latter of any thread that was seen alive */
	char comm[COMM_SIZE];
	enum runtime runtime;
	struct jit_code code;
	struct jit_file map, dump;
	uint64_t polled_at;
	/* Known from the first poll that finds the process alive: */
	struct task_status status;
	uint64_t started_at; /* since the epoch */
	bool shares_our_root, ended;
	bool recorded;
};

/* Reads what the files have gained. A file that must not be trusted raises a notice. */
void jit_poll(struct jit *jit, const struct host *host, struct notices *notices);

/* For a process of a recording: reads its perf map, once, if that is still on this machine. */
void jit_read_recorded(struct jit *jit, const struct host *host, const struct origin *origin);

bool jit_read_function(struct jit *jit, const struct host *host,
		       const struct jit_function *function, void *bytes);

/* Whether the process is still the one that wrote the files. */
bool jit_process_lives(const struct jit *jit, const struct host *host);
void jit_destroy(struct jit *jit);
