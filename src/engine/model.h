/*
 * All that is known about a run: the machine, the DSOs and the profile. intake.c applies records to
 * it, collect.c frees what it no longer needs, and queries read it. It has no loop of its own, so
 * tests drive it with made-up records and a made-up clock.
 *
 * With threads, its user holds `lock` for every call. The model gives that up while it waits for a
 * worker, and now and then during a query.
 */
#pragma once

#include "engine/audit.h"
#include "engine/stack_sizer.h"
#include "engine/waits.h"
#include "perfdata/recorder.h"
#include "profile/sample_batch.h"
#include "query/querier.h"
#include "runtime/interpreter/interpreters.h"

/* Has the source of records describe something now. All are NULL for a recording. */
struct proc_lookup {
	bool (*process)(void *context, pid_t pid); /* false if it must be asked again */
	void (*thread)(void *context, pid_t pid, pid_t tid);
	void (*cgroups)(void *context);
	/* Whether a record that is still to come may give the pid another process or program. */
	bool (*is_replaced)(void *context, pid_t pid);
	/* Has it report an exit that it missed. */
	void (*exit)(void *context, pid_t pid, pid_t tid, uint64_t time);
	void (*kernel_code)(void *context); /* all that the kernel has generated */
	void *context;
};

enum pool {
	POOL_OPENER,
	POOL_LOADER,
	POOL_FETCHER,
	POOL_WRITER,
	POOLS
};

struct model_settings {
	const struct host *host;
	const struct symbol_options *symbols;
	struct profile_settings history;
	bool stacks;
	struct unwind_settings unwinding;
	bool data;
	struct turn_lock
		*lock;    /* NULL for no threads: jobs then run when they are awaited or tended */
	bool is_recorder; /* so its slices are named and dropped within seconds */
	bool is_replay;   /* so nothing is lost by waiting for a slow file */
};

struct model {
	struct turn_lock *lock;
	struct workers *pools[POOLS];
	struct notices notices;
	struct dso_set dsos;
	struct interpreters interpreters;
	struct machine machine;
	struct unwinder *unwinder; /* NULL without stacks */
	struct stack_sizer sizer;
	struct profile profile;
	struct sample_batch batch;
	struct waits waits;
	struct querier querier;
	struct audit audit;

	struct proc_lookup lookup;
	struct recorder *recorder; /* borrowed; or NULL */
	struct event_info events[MAX_EVENTS];
	uint64_t start_time; /* the record time that is 0 in the profile */
	uint64_t last_activity, cgroups_looked_up_at;
	uint64_t kernel_code_lost_until; /* 0 once it has been learnt again */
	bool is_complete;                /* no more records will come */
	bool is_stored;                  /* its tables and DSOs belong to the reader of a store */
	/* The time from one reading of a command line to the next, or 0 for none; and the last. */
	uint64_t command_line_turn, last_turn_at;
	uint64_t steady_line_pause; /* the least between two readings of one that has never changed
				     */
	VEC(struct location) callers; /* of the sample in hand */

	/* What collect.c goes by: */
	size_t unmapped_allowance; /* bytes, for the tables of files that only the history needs */
	uint64_t measured_at, collected_at, released_at;
	struct footprint {
		size_t collectable, of_dsos;
	} collected; /* what the last collection left */
};

/* The model must not move afterwards. Deinitialise it even after a failure. */
bool model_init(struct model *model, const struct model_settings *settings);

/* Ends its jobs. Returns false if one had to be left running, and then nothing may be freed. */
bool model_end_jobs(struct model *model);
void model_deinit(struct model *model);

/* Unwinds from now on. */
void model_take_stacks(struct model *model, struct unwind_settings settings);

/* Forgets the machine. The records that follow are of that recording or, for NULL, live. */
void model_begin(struct model *model, const struct origin *origin);

/* The record time up to which it has all records. */
static inline uint64_t model_now(const struct model *model)
{
	return model->start_time + profile_now(&model->profile);
}

/* The time of the run that a record time is. */
static inline uint64_t model_run_time(const struct model *model, uint64_t time)
{
	return subtract_or_zero(time, model->start_time);
}

/* The end of the last slice that lacks no wait and gets no more samples, as a time of the run. */
uint64_t model_closed_until(const struct model *model);

/* The record time at which the open slice ends. */
static inline uint64_t model_next_cut(const struct model *model)
{
	return model->profile.next_cut == FOREVER ? FOREVER
						  : model->start_time + model->profile.next_cut;
}

/* Applies a record of a map or task to the machine as it is, and records it. */
void model_apply(struct model *model, const struct record *record);

/* Ends the open slice at the present. */
void model_cut(struct model *model);

/* These also start the jobs for what the answer lacks. One may run at a time. */
struct result *model_query(struct model *model, const struct query *query);
/* For slices that have been loaded into its tables. */
struct result *model_answer(struct model *model, const struct query *query,
			    const struct profile_snapshot *snapshot);
void model_details(struct model *model, struct location location, struct details *details);

/* Appends the paths that jobs have stalled on. */
void model_list_stalled(struct model *model, string_vec *paths);
