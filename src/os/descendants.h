/* The living processes that /proc shows, and which of them descend from a given one. */
#pragma once

#include "os/procfs.h"

typedef VEC(struct task_status) process_vec;

static inline void process_vec_free(process_vec *processes)
{
	vec_free(processes);
}

static inline bool signal_mask_has(uint64_t mask, int signal)
{
	return mask >> (signal - 1) & 1;
}

/* Lists none if /proc is of another pid namespace, where the same ids are other processes'. */
void processes_list(const struct host *host, process_vec *processes);

/* Appends those below `root`, each after its parent. */
void descendants_list(const struct host *host, pid_t root, process_vec *descendants);

/*
 * Appends those of the candidates that are below any root by way of other candidates, each after
 * its parent. `own` is heattop's id, which a job cannot ask for. It is no candidate.
 */
void descendants_pick(const struct host *host, const int_vec *roots, const int_vec *candidates,
		      pid_t own, int_vec *descendants);

/* A process counts as descending from itself here. */
bool descends_from(const struct host *host, pid_t pid, pid_t ancestor);

/* Signals one process, and only if it is below `root` at this moment. Returns whether it did. */
bool descendant_signal(pid_t root, pid_t pid, int signal);
