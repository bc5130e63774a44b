/*
 * All the samples and waits of a run, in slices of time that count from the run's start.
 *
 * Locations, stacks and contexts are interned, so that a sample is a few ids. Samples with the same
 * ids add up in one cell (cells.h), and sample_batch.h adds many of them at once. New samples go to
 * the open slice. Closed slices are merged as they age, and budget.h thins them and frees what they
 * no longer refer to.
 */
#pragma once

#include "api/types.h"
#include "base/clock.h"
#include "base/interner.h"
#include "base/strpool.h"
#include "profile/cells.h"

/* A pseudo-frame, such as [truncated]. It is the `offset` of a location whose `dso` is 0. */
enum label {
	LABEL_TRUNCATED,
	LABEL_SLEEPING,
	LABEL_PREEMPTED,
	LABEL_ASLEEP_BEFORE,
	LABEL_NOT_SAMPLED,
};

/* Added to a DSO's id, it makes a location one of data. */
#define DATA_LOCATION (UINT64_C(1) << 63)

/* Stacks form a tree, and a stack's id is that of its innermost node. 0 is the empty stack. */
struct stack_node {
	uint32_t parent, location;
};

/* The task that a sample belongs to. Serials tell tasks apart, because the kernel reuses ids. */
struct context {
	uint64_t thread, process;
	int32_t tid, pid;
	uint32_t comm, process_name, cgroup; /* in `strings` */
	uint32_t state;
	int32_t machine; /* the pid of a guest's VMM; 0 for the host */
	uint32_t data;   /* the location that it touched, or 0 */
};

struct slice {
	struct span span;
	uint64_t serial; /* changes when it is merged */
	cell_vec cells[MEASURES];
	uint64_t lost, throttled;
	uint64_t lost_changes; /* of `lost`: the records of maps and tasks */
	struct timing timing;  /* of the run's timed event */
};

static inline size_t slice_cell_count(const struct slice *slice)
{
	return slice->cells[MEASURE_SAMPLES].count + slice->cells[MEASURE_WAITS].count;
}

enum {
	MAX_MARKS = 4
};

struct profile_settings {
	size_t budget;
	uint64_t tick;             /* the length of a new slice */
	uint64_t fine_for;         /* slices keep that length until they are this old */
	uint64_t marks[MAX_MARKS]; /* times that stay boundaries between slices; 0 for none */
};

struct profile {
	struct profile_settings settings;
	struct interner locations, stacks, contexts;
	struct strpool strings;
	VEC(struct slice) slices; /* closed, in order and without gaps */
	size_t closed_cells;
	struct slice open; /* it ends at the present; its cells are in `open_cells` */
	struct interner open_cells[MEASURES];
	struct slice reference; /* of an earlier run, to compare with */
	uint64_t next_cut;
	struct span held[MAX_HELD]; /* on the screen: never merged, and thinned last */
	/* Memory that the DSOs keep only to name these locations. It counts towards the budget. */
	size_t dso_bytes;

	bool is_being_read; /* a snapshot exists, so closed slices and ids must stay */
	uint64_t last_serial;
	uint32_t generation; /* changes whenever ids may have been freed for reuse */
	unsigned short random_state[3];
};

void profile_init(struct profile *profile, const struct profile_settings *settings);
void profile_deinit(struct profile *profile);

static inline uint32_t profile_location(struct profile *profile, uint64_t dso, uint64_t offset)
{
	return intern(&profile->locations, &(struct location){ offset, dso },
		      sizeof(struct location));
}

static inline uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t location)
{
	return intern(&profile->stacks, &(struct stack_node){ parent, location },
		      sizeof(struct stack_node));
}

static inline uint32_t profile_context(struct profile *profile, const struct context *context)
{
	return intern(&profile->contexts, context, sizeof *context);
}

/* Adds to the open slice. */
static inline void profile_add(struct profile *profile, enum measure measure,
			       const struct cell_key *key, uint64_t count, uint64_t weight)
{
	struct cell *cell = intern_entry(&profile->open_cells[measure], key, sizeof *key);

	cell->count += count;
	cell->weight += weight;
}

static inline uint64_t profile_now(const struct profile *profile)
{
	return profile->open.span.to;
}

/* Moves the present forward, closing each slice that ends on the way. */
void profile_advance(struct profile *profile, uint64_t time);

/* Closes the open slice at the present, unless it has no length yet. */
void profile_cut(struct profile *profile);

/* Merges all slices into `reference`, and starts again at time 0 with these settings. */
void profile_set_aside(struct profile *profile, const struct profile_settings *settings);

/* Call it before advancing to `time`, so that a gap of very many ticks becomes one slice. */
void profile_bridge_gap(struct profile *profile, uint64_t time);

/* The slices that have ended by `time` are dropped. */
void profile_forget(struct profile *profile, uint64_t time);

/*
 * The slices as they were when a query began. The query may give up the model's lock and let more
 * samples in, and still sees only these. Only one snapshot may exist at a time.
 */
struct profile_snapshot {
	VEC(struct slice) slices; /* in order; the last was open, and has no serial */
	const struct slice *reference;
	bool owns_last;
};

/* The open slice's cells are copied if the profile `may_grow` meanwhile, and else borrowed. */
struct profile_snapshot profile_begin_reading(struct profile *profile, bool may_grow);
void profile_end_reading(struct profile *profile, struct profile_snapshot *snapshot);

/* The closed slices, then the open one, whose cells are borrowed until the next addition. */
static inline size_t profile_slice_count(const struct profile *profile)
{
	return profile->slices.count + 1;
}
struct slice profile_slice(const struct profile *profile, size_t index);
