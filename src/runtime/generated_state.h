/* The state of a DSO of generated code, which generated.c and announcements.c share. */
#pragma once

#include "dso/dso_set.h"
#include "dso/kind.h"
#include "runtime/jit/jit_files.h"
#include "runtime/jit/sampled_code.h"
#include "runtime/runtime.h"

struct generated {
	struct dso base;
	const struct origin *origin; /* of its recording, or NULL */
	const struct runtime *runtime;
	char comm[COMM_SIZE];
	pid_t tid; /* that was last sampled */
	char *dump_path;

	struct jit_files files;
	struct jit_code code;
	struct sampled_code sampled;
	uint64_t sampled_at; /* the time of its latest sample */

	bool was_replaced;    /* by an exec, so the files are another program's now */
	bool polling;         /* a job has a copy of `files` */
	struct job *aside;    /* that job, if no sample has waited for it; or NULL */
	bool asking;          /* the runtime, for its map */
	bool is_done_asking;  /* it has refused, or now keeps its map up to date */
	uint64_t answered_at; /* or 0 */
};

static inline struct generated *as_generated(const struct dso *dso)
{
	return (struct generated *)dso;
}
