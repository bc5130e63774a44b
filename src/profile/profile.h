/*
 * All the samples and waits of a run, in slices of time that count from the run's start.
 *
 * Locations, stacks and contexts are interned, so that a sample is a few ids. Samples with the same
 * ids add up in one cell (cells.h), and sample_batch.h adds many of them at once. New samples go to
 * the open slice. Closed slices are merged as they age, and budget.h thins them and frees what they
 * no longer refer to. wait_changes.h adds waits. Beside the slices, intervals.h has the latest
 * samples and waits with their times, and conditions.h what held at which time.
 */
#pragma once

#include "api/types.h"
#include "base/clock.h"
#include "base/interner.h"
#include "base/strpool.h"
#include "profile/conditions.h"
#include "profile/intervals.h"

/*
 * A pseudo-frame, such as [truncated]. It is the `offset` of a location whose `dso` is 0. Stores
 * hold these numbers.
 */
enum label {
	LABEL_TRUNCATED,
	LABEL_SLEEPING,
	LABEL_PREEMPTED,
	LABEL_WOKEN,
	LABEL_ASLEEP_BEFORE,
	LABEL_NOT_SAMPLED,
	LABELS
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
	uint32_t comm, process_name, cgroup, command_line; /* in `strings` */
	uint32_t state : 2;
	uint32_t wait : 30; /* its id in `wait_details`, or 0 */
	int32_t machine;    /* the pid of a guest's VMM; 0 for the host */
	uint32_t data;      /* the location that it touched, or 0 */
	uint32_t is_idle;   /* only a store sets it, to keep idle time apart without any names */
};

/* What the tracer knows of a wait. */
struct wait_details {
	uint64_t waker_thread; /* its serial, or 0 */
	int32_t waker_pid, waker_tid;
	uint32_t waker_name, resource; /* in `strings` */
	uint32_t waker_stack;          /* with its leaf; or 0 */
	uint32_t lock;                 /* the location of a futex among a file's variables, or 0 */
	uint16_t reason, waker;        /* an enum wait_reason and an enum waker_kind */
	uint16_t is_for_work, before_watching;
};

/* Moves weight from one key to another, spread evenly over a span. A key without a leaf is none. */
struct wait_change {
	struct cell_key from, to;
	struct span span;
	uint64_t weight, count, longest;
};

struct slice {
	struct span span;
	uint64_t serial; /* changes when its cells do */
	cell_vec cells[MEASURES];
	uint64_t lost, throttled;
	uint64_t lost_changes;  /* of `lost`: the records of maps and tasks */
	struct timing timing;   /* of the run's timed event */
	uint64_t absent_events; /* in a store: a bit for each that was not being sampled */
};

static inline size_t slice_cell_count(const struct slice *slice)
{
	return slice->cells[MEASURE_SAMPLES].count + slice->cells[MEASURE_WAITS].count;
}

/* A slice belongs to the span that holds its middle. */
static inline bool slice_is_within(const struct slice *slice, struct span span)
{
	return span_holds_middle(span, slice->span);
}

/* Adds all that a slice counts apart from its cells. */
void slice_add_counters(struct slice *sum, const struct slice *other);
void slice_free_cells(struct slice *slice);

enum {
	MAX_MARKS = 4
};

struct profile_settings {
	size_t budget;
	uint64_t tick;             /* the length of a new slice */
	uint64_t fine_for;         /* slices keep that length until they are this old */
	uint64_t marks[MAX_MARKS]; /* times that stay boundaries between slices; 0 for none */
	uint64_t intervals_for; /* how long single intervals are kept at most; 0 for not at all */
	bool is_aligned;        /* see profile_align() */
	uint64_t phase;
};

struct profile {
	struct profile_settings settings;
	struct interner locations, stacks, contexts, wait_details;
	struct strpool strings;
	VEC(struct slice) slices; /* closed, in order and without gaps */
	size_t closed_cells;
	struct slice open; /* it ends at the present; its cells are in `open_cells` */
	struct interner open_cells[MEASURES];
	struct slice reference; /* of an earlier run, to compare with */
	struct interval_log intervals[MEASURES];
	struct conditions conditions;
	VEC(struct wait_change) late_changes; /* that wait for the end of a snapshot */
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
/* For one that only holds the tables of cells which are kept elsewhere. */
void profile_init_tables(struct profile *profile);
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

/* These return copies, as the tables move when they grow. All zeros stands for the id 0. */
static inline struct context profile_context_at(const struct profile *profile, uint32_t id)
{
	return id ? *(const struct context *)interner_at(&profile->contexts, id)
		  : (struct context){ 0 };
}

static inline struct wait_details profile_wait_details(const struct profile *profile,
						       const struct context *context)
{
	return context->wait ? *(const struct wait_details *)interner_at(&profile->wait_details,
									 context->wait)
			     : (struct wait_details){ 0 };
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

/*
 * From now on, slices end where another clock shows a multiple of the tick. They are never merged,
 * as some may have been stored already.
 */
void profile_align(struct profile *profile, uint64_t other_at_zero);

/* Closes the open slice at the present, unless it has no length yet. */
void profile_cut(struct profile *profile);

/* Adds a copy of the slice to `reference`, which grows by its length. */
void profile_add_to_reference(struct profile *profile, const struct slice *slice);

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
	struct interval_log intervals[MEASURES]; /* their chunks are borrowed */
	bool owns_last;
	bool is_stored; /* so it has no intervals, and there may be gaps between its slices */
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
