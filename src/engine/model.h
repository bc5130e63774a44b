/* Takes in records, keeps the machine and the profile, and answers queries. It has no threads. */
#pragma once

#include "engine/stack_sizer.h"
#include "engine/waits.h"
#include "perfdata/recorder.h"
#include "profile/sample_batch.h"
#include "query/querier.h"

/* Asks the source of records to describe something now. Any of them may be NULL. */
struct proc_lookup {
	void (*process)(void *context, pid_t pid);
	void (*thread)(void *context, pid_t pid, pid_t tid);
	void (*cgroups)(void *context);
	void *context;
};

struct model_settings {
	const struct host *host;
	const struct symbol_options *symbols;
	struct profile_settings history;
	bool stacks;
	struct unwind_settings unwinding;
	bool data;
	bool load_aside; /* or inside model_tend() */
};

struct model {
	struct notices notices;
	struct dso_set dsos;
	struct machine machine;
	struct unwinder *unwinder; /* NULL without stacks */
	struct stack_sizer sizer;
	struct profile profile;
	struct sample_batch batch;
	struct waits waits;
	struct querier querier;
	struct proc_lookup lookup;
	struct recorder *recorder; /* borrowed; or NULL */
	struct event_info events[MAX_EVENTS];
	uint64_t start_time; /* the record time that is 0 in the profile */
	uint64_t last_activity, cgroups_looked_up_at;
	size_t unmapped_allowance; /* bytes, for the tables of files that only the history needs */
	uint64_t weighed_at, collected_at;
	struct weight {
		size_t collectable, of_dsos;
	} collected;                  /* what the last collection left */
	VEC(struct location) callers; /* of the sample in hand */
};

/* The model must not move afterwards. Deinitialise it even after a failure. */
bool model_init(struct model *model, const struct model_settings *settings);
void model_deinit(struct model *model);

/* Unwinds from now on. */
void model_take_stacks(struct model *model, struct unwind_settings settings);

/* Forgets the machine. The records that follow are of that recording or, for NULL, live. */
void model_begin(struct model *model, const struct origin *origin);

/* A record_sink's function; the context is the model. */
void model_take(void *context, const struct record *record);

/* All records up to this record time have been taken. */
void model_advance(struct model *model, uint64_t time);

/* The record time at which the open slice ends. */
static inline uint64_t model_next_cut(const struct model *model)
{
	return model->profile.next_cut == FOREVER ? FOREVER
						  : model->start_time + model->profile.next_cut;
}

/* Ends the open slice at the present. */
void model_cut(struct model *model);

/* Takes in loaded names, frees what is no longer needed, and says whether names have changed. */
bool model_tend(struct model *model);

struct result *model_query(struct model *model, const struct query *query);
