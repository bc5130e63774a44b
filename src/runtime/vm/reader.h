/*
 * What a runtime implements to have its frames read from its memory. Its state starts with a
 * struct vm_reader, and its operations cast back to that.
 *
 * step() is first called on the engine's thread, where every read of memory fails as deferred. If
 * its caches were not enough, it is called again in a job. So it must cache nothing that it made
 * from a failed read. All that it reads is untrusted: each length, chain and loop needs a bound.
 */
#pragma once

#include "base/error.h"
#include "base/ranges.h"
#include "elf/symtab.h"
#include "os/process_memory.h"
#include "record/frame.h"
#include "runtime/script_frame.h"

enum {
	MOST_SCRIPT_FRAMES = 64 /* in one frame of the stack */
};

/* One frame of a sampled stack. */
struct vm_frame {
	struct stack_copy copy;
	/* The pc is always known, and the others may not be. The innermost frame has them all. */
	struct registers registers;
	bool is_return;  /* the pc follows a call, rather than having been interrupted */
	bool is_in_file; /* the pc is in a map of the runtime's file; it may be wrong ahead of a
			    walk */
	uint64_t time;   /* of the sample */
};

enum vm_caller {
	CALLER_BY_UNWINDER,  /* the reader cannot tell, so the frame is unwound as any other */
	CALLER_IN_REGISTERS, /* the step's `registers` are the caller's */
	CALLER_BY_LINK,      /* the frame is in the chain of frame pointers */
	CALLER_BEYOND_COPY,
	CALLER_UNKNOWN,
};

/* What a frame is, and how to get to its caller. All zeros is a frame that is not the runtime's. */
struct vm_step {
	enum vm_caller caller;
	struct registers registers;
	bool replaces_native; /* else the frame's own code stays, inside of `frames` */
	size_t count;
	struct script_frame frames[MOST_SCRIPT_FRAMES]; /* the innermost first */
};

/* Frames past the limit are left out, but the outermost is kept. */
static inline void vm_step_add(struct vm_step *step, struct script_frame frame)
{
	if (step->count == MOST_SCRIPT_FRAMES)
		step->frames[--step->count - 1].function = NULL;
	step->frames[step->count++] = frame;
}

/* A process that has a runtime. */
struct vm_target {
	const struct host *host;
	pid_t pid, tid; /* the latter of a thread that was seen alive */
	struct process_memory memory;
	/* Those of the runtime's file that its reader asked for, in no order, and their shift. */
	struct symtab symbols;
	uint64_t bias;
	struct address_range variables; /* of that file, in the process */
	/* Only for an interpreter (interpreter/interpreter.h): */
	const struct interpreter *interpreter;
	struct interpreters *interpreters;
	bool spells_like_map; /* the user asked for a perf map, so names keep its spelling */
};

/* Where a symbol is in the process, or 0. */
uint64_t vm_symbol(const struct vm_target *target, const char *name);

struct vm_reader {
	struct vm_target *target;
	size_t bytes; /* about how much its caches take */
	/* A notice that it may set once, in N_(), with %s for the process's name and %d for its
	 * pid. */
	const char *caveat;
};

struct vm_reader_ops {
	/* How the names of the symbols that it needs start. It ends with NULL. */
	const char *const *symbols;
	const char *tier_names[TIERS];
	/* If its frames are not on the native stack. It then has no step() and no forget(). */
	const struct interpreter *interpreter;

	/*
	 * In a job. On NULL, `error` gives the runtime's version and why it cannot be read; or is
	 * empty if the runtime has not started up yet, and is worth trying again.
	 */
	struct vm_reader *(*open)(struct vm_target *target, struct error *error);
	/* `step` starts as one that is not the runtime's. Its functions last until the next call.
	 */
	void (*step)(struct vm_reader *reader, const struct vm_frame *frame, struct vm_step *step);
	/* Empties its caches. */
	void (*forget)(struct vm_reader *reader);
	void (*close)(struct vm_reader *reader);
};
