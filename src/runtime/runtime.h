/*
 * Language runtimes, and the code that they generate.
 *
 * A runtime is recognised by a symbol that one of its files defines, never by a name that anyone
 * could give a program. Each has a folder with its struct runtime, and a line in runtimes.c.
 * generated.c is the kind of DSO for a process's generated code. It names that code from the perf
 * map or jitdump file of the process (jit/), and asks the runtime for all that differs among them.
 */
#pragma once

#include "base/error.h"
#include "debuginfo/symbol_options.h"
#include "dso/dso.h"
#include "runtime/jit/jit_code.h"

#include <stdatomic.h>

struct vm_reader_ops;

struct runtime {
	const char *name; /* stores hold it, so it must not change */
	/* A file that defines one of these belongs to it. Those that are not needed are NULL. */
	const char *symbols[2];
	/* How to make it announce its code, for people. Mark it with N_(). */
	const char *remedy;

	/* The rest is optional. */

	/* How its frames are read from its memory (vm/reader.h). */
	const struct vm_reader_ops *reader;
	/*
	 * How the names of its functions may start, which gives away one whose files are missing.
	 */
	const char *name_prefix;
	/* It empties its perf map before it first writes to it. */
	bool starts_map_anew;
	/* It writes its whole map when it is asked, and adds nothing to it in between. */
	bool map_is_snapshot;
	/* Its map has all that it compiles, while its jitdump file may break off. */
	bool map_is_complete;
	/* In a job: where in its root a process writes its map, or NULL for /tmp. Free it. */
	char *(*map_directory)(const struct host *host, pid_t pid);
	/* What the name in an announcement says of its code. */
	jit_label_reader *read_label;
	/* Some of its functions make calls without linking a frame, which hides their callers. */
	bool omits_links;
	/* How to find the caller of a function, which is NULL if it has not been announced. */
	enum frame_convention (*frame_convention)(const struct code_name *function, bool is_return);
	/* Whether the options permit ask_for_map(). */
	bool (*is_asked)(const struct symbol_options *options);
	/*
	 * Has a running process write its whole perf map. It runs in a job, may block for some
	 * seconds, and is called only with the user's permission: once, unless the map is a
	 * snapshot.
	 */
	bool (*ask_for_map)(const struct host *host, pid_t pid, const atomic_bool *cancelled,
			    struct error *error);
	/* The notice if ask_for_map() fails, in N_(), with %d for the pid and %s for the cause. */
	const char *refusal;
};
