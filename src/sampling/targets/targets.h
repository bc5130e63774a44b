/* The tasks that a scope covers, as they come and go. */
#pragma once

#include "base/u64map.h"
#include "record/record.h"
#include "sampling/settings.h"

struct targets {
	const struct host *host;
	enum scope_kind kind;
	uid_t uid;
	bool inherit;
	struct u64map processes;      /* pid → struct target */
	struct u64map threads;        /* tid → pid: if there are any, only these are sampled */
	struct u64map threads_exited; /* a set of those, as an exit can be reported twice */
	int_vec doubtful;             /* processes that may have ended */
};

/* Fails if a process or thread that the scope names does not exist. Deinitialise either way. */
bool targets_init(struct targets *targets, const struct host *host, const struct scope *scope,
		  struct error *error);
void targets_deinit(struct targets *targets);

/* Takes note of a fork, exec, exit or loss. Returns whether a new process is a target. */
bool targets_observe(struct targets *targets, const struct record *record);

/* Whether a sample, of an event that sees every task, is of a target. */
bool targets_include(struct targets *targets, const struct record *record);

/* Adds those of the processes that have not ended. Returns whether there were any. */
bool targets_add_living(struct targets *targets, const int_vec *pids);

/* Whether a process is a target, even if only for some of its threads. */
bool targets_cover(const struct targets *targets, pid_t pid);

/* Says that the kernel took a process's events away, so its exit may never be reported. */
void targets_note_detached(struct targets *targets, pid_t pid);

/* Stops covering a process that refuses events. The run still lasts until it has ended. */
void targets_give_up(struct targets *targets, pid_t pid);

/* Covers the children of `pids` that were born unseen, and theirs, and appends them. */
void targets_adopt(struct targets *targets, int_vec *pids);

/* Appends the descendants of the targets that are none themselves, each after its parent. */
void targets_list_left_out(const struct targets *targets, int_vec *pids);

/* Whether a process is no target, and is the child of one at this moment. */
bool targets_leave_out_child(const struct targets *targets, pid_t pid);

/* Whether /proc shows that all have ended by now, though their exits may not have been seen yet. */
bool targets_are_gone(const struct targets *targets);

/* Forgets the processes that had ended by `time`, up to which all records have been seen. */
void targets_prune(struct targets *targets, uint64_t time);

/* For a user's processes: appends those that were not known yet. */
void targets_discover(struct targets *targets, int_vec *pids);

/* Appends the processes that are covered, even if only for some of their threads. */
void targets_list(const struct targets *targets, int_vec *pids);

/* Whether nothing is left, and nothing can come. */
bool targets_ended(const struct targets *targets);
