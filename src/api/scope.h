/* Which tasks and CPUs are sampled. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

enum scope_kind {
	SCOPE_DEFAULT, /* all CPUs, or without the privilege the user's own processes */
	SCOPE_ALL,
	SCOPE_PROCESSES,
	SCOPE_THREADS,
	SCOPE_USER,
};

struct scope {
	enum scope_kind kind;
	int_vec ids; /* of the processes or threads */
	uid_t uid;
	int_vec cpus; /* empty for all */
	const char *cgroup;
	bool no_inherit;
	bool tree;      /* the descendants that the processes have already, too */
	bool from_exec; /* the one process is waiting to exec */
};

/* Whether it follows processes that may have had descendants before. */
static inline bool scope_may_leave_out_descendants(const struct scope *scope)
{
	return scope->kind == SCOPE_PROCESSES && scope->ids.count && !scope->no_inherit &&
	       !scope->from_exec;
}
