/*
 * Interpreters that keep their frames on the heap, where a copy of the native stack cannot see
 * them. Those frames must be read at the moment of the sample, so a BPF program does it, and the
 * process is never paused.
 *
 * Each interpreter has a walker (script_walk.h) and a struct interpreter. reader.c finds out a
 * process's layout, and hands that to the BPF program (bpf_program.h). From then on the process's
 * samples come with frames (protocol.h). A frame has only an id of its function, and
 * function_table.h has the names and lines for those. unwind/interleave.c then puts the frames
 * among the native ones.
 */
#pragma once

#include "api/language.h"
#include "runtime/interpreter/script_walk.h"
#include "runtime/vm/reader.h"

/* The instructions from that position on are of that line, which is 0 if they have none. */
struct line_start {
	uint32_t position, line;
};

typedef VEC(struct line_start) line_vec;

/* How the caller of the code that an interpreter's JIT compiles is found. */
enum jit_frames {
	JIT_UNKNOWN,
	JIT_ONLY_PUSHES,  /* its frame holds nothing but a few saved registers */
	JIT_IN_LOOP_FRAME /* the loop jumps to it, and it lies in shared memory; PCRE's is the rest
			   */
};

/* Where a process has the function that runs its scripts' instructions. */
struct script_loop {
	uint64_t address;
	bool is_jumped_to; /* that is the address of another function, which ends by jumping to it
			    */
};

struct interpreter {
	enum code_language language;
	enum jit_frames jit;
	bool has_trampolines; /* it can call its loop through code that a perf map names */

	/*
	 * In a job: fills in the `own` settings of a walk, which it may also read memory with. It
	 * fails as a reader's open() does.
	 */
	bool (*configure)(struct vm_target *target, struct script_walk *walk,
			  struct script_loop *loop, struct error *error);
	int (*walk)(struct script_walk *walk);

	/* The parts of a description have been checked to be within it, and nothing else has. */
	struct script_function *(*name)(const struct description *description);
	/* In order of position. Without this function, a position is a line. */
	void (*read_lines)(const struct description *description, line_vec *lines);

	/* These two are optional. Whether a function's qualified name must come from its source, */
	bool (*lacks_scope)(const struct description *description,
			    const struct script_function *function);
	/* and that name, given its first line; or NULL. Free it. */
	char *(*qualify)(const char *source, unsigned line, const char *name);
};
