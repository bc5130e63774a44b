/*
 * A process whose runtime keeps its frames on the native stack, and says in its own memory what
 * they are. The process is never stopped, and nothing is loaded into it.
 *
 * The unwinder asks about each frame that may be the runtime's. The runtime's reader (reader.h)
 * answers from its caches if it can, and else in a job that the engine waits for. That job also
 * reads the frames further out, so that a new stack costs one job. epoch.h keeps the caches from
 * going stale.
 *
 * An interpreter's process has one too, which only opens its reader (interpreter/reader.h).
 */
#pragma once

#include "dso/dso_set.h"
#include "runtime/runtime.h"
#include "runtime/vm/reader.h"

struct vm;

/* Where a process has the file that defines its runtime. */
struct runtime_file {
	struct dso *dso;
	struct file_user user;
	uint64_t bias; /* of its addresses in the process from those in the file */
	struct address_range variables;
};

/* The runtime must have a reader. Nothing is read yet. */
struct vm *vm_create(struct dso_set *set, struct interpreters *interpreters,
		     const struct runtime *runtime, const struct runtime_file *file,
		     const char *comm);
/* Shares an interpreter's with a forked process, if it is open; else NULL. NULL is allowed. */
struct vm *vm_for_fork(struct vm *vm);
/* NULL is allowed. */
void vm_destroy(struct vm *vm);

/* The DSO of its frames (script_dso.h). */
struct dso *vm_dso(const struct vm *vm);
void vm_mark_dsos(const struct vm *vm);

/* Reads what it needs to begin, which else the first step does. It waits. */
void vm_open(struct vm *vm);

/* The reader of an interpreter, or NULL if that cannot be read now. It may wait. */
struct vm_reader *vm_interpreter(struct vm *vm);

/* Whether code of that DSO can be the runtime's. */
bool vm_may_own(const struct vm *vm, const struct dso *dso);

/*
 * For a frame whose code is in that DSO. NULL if the runtime cannot be read now. It may wait. The
 * step is valid until the next call.
 */
const struct vm_step *vm_step(struct vm *vm, const struct dso *dso, struct vm_frame *frame);
