/*
 * A question about the profile: which samples to count, over what time, and how to arrange them as
 * rows. The screen and the reports ask the same questions, and get a result (result.h).
 */
#pragma once

#include "api/filter.h"
#include "api/instruction.h"
#include "api/types.h"
#include "base/clock.h"
#include "base/u64map.h"
#include "base/vec.h"

#include <regex.h>

enum shape {
	SHAPE_LIST,      /* a row for each combination of the keys */
	SHAPE_HIERARCHY, /* a level for each key */
	SHAPE_TOP_DOWN,
	SHAPE_BOTTOM_UP,
	SHAPE_STACKS,     /* top-down, below a level of thread names */
	SHAPE_NEIGHBOURS, /* the callers of `focus`, itself, and its callees */
};

/* Whether a shape's rows are told apart by the sort keys, rather than being frames. */
static inline bool shape_has_keys(enum shape shape)
{
	return shape == SHAPE_LIST || shape == SHAPE_HIERARCHY;
}

enum chains {
	CHAINS_NONE,
	CHAINS_OF_CALLERS, /* below a list's row, from it outwards */
	CHAINS_OF_CALLEES, /* below a list's row, the stacks that lead down to its samples */
};

enum process_level {
	PROCESS_LEVEL_NONE,
	PROCESS_LEVEL_IF_SEVERAL,
	PROCESS_LEVEL_ALWAYS,
};

enum row_order {
	ORDER_BY_SELF,
	ORDER_BY_TOTAL,
	ORDER_BY_NAME,
};

/* What becomes of a language runtime's own frames, and of those that its reader has added. */
enum frame_mode {
	MODE_ALL,    /* both stay */
	MODE_MIXED,  /* the runtime's own count for the script function that they work for */
	MODE_NATIVE, /* only what was on the machine's stack */
	FRAME_MODES
};

/* As --frames takes them. The list ends with NULL. */
extern const char *const frame_mode_names[FRAME_MODES + 1];

enum listing_mode {
	LISTING_NONE,
	LISTING_MIXED,
	LISTING_SOURCE,
	LISTING_INSTRUCTIONS,
};

/* Asks for the instructions of all functions of one name. Filters on code do not apply to it. */
struct listing_request {
	enum listing_mode mode;
	const char *symbol; /* in any DSO; or NULL, for the name of the code at `location` */
	struct location location;
	enum syntax syntax;
};

enum stall_search {
	STALLS_OF_NONE,
	STALLS_OF_RUNS,
	STALLS_OF_BOTH, /* runs and waits */
};

struct query {
	enum shape shape;
	struct span window;     /* it is rounded to whole slices, unless it is to be exact */
	struct span baseline;   /* to compare with; empty for none */
	bool against_reference; /* without a baseline, compare with the earlier recording */
	/* These two need the single intervals of the window, and cannot be compared. */
	bool exact_window;
	bool with_running; /* among the waits, as one more reason */
	enum measure measure;
	unsigned event; /* whose samples are counted; waits ignore it */
	struct filter filter;
	struct sort_keys keys;
	const char *focus_dso, *focus_symbol;
	const char *focus_origin; /* of a script function, whose symbol is then its bare name; or
				     NULL */

	enum frame_mode frames;
	const regex_t *last_frames; /* a stack ends at a function that matches; may be NULL */
	bool by_any_frame; /* a sample counts as if its own frame passed the filter, if any does */
	bool sums_any_frame; /* likewise, but only for the summary and the timeline */
	bool totals;         /* in a list */
	bool inlines;        /* in trees and chains, and in a list those that the filter names */
	enum process_level process_level; /* of a top-down tree */
	bool relative;                    /* shares are of what passes the filter, not of all */
	enum row_order order;
	bool by_longest; /* that comes before the order; it needs `stretches`, but for waits */
	double least_percent;
	uint64_t least_samples; /* of a list's row */
	bool least_of_shown;    /* `least_percent` is of what passes the filter */
	size_t most_rows;       /* at the top level; 0 for all */

	enum chains chains;
	const struct u64map *unfolded; /* the ids of the rows that get chains; NULL for all */
	double least_chain_percent;

	struct listing_request listing;
	bool trends, timeline, traces;
	/*
	 * In a store, the timeline has a point for every slice, but under a filter only those in
	 * this span have amounts. A long span takes longer, and gets the mean of several slices.
	 */
	struct span timeline_span;
	bool may_widen; /* in a store: a window that lies within one slice becomes that slice */
	bool snapshot;  /* of all that the window has, whatever the filter */
	bool stretches; /* of each row */
	bool leaders; /* a list's rows get the resource and the waker that most of their time has */
	size_t lane_columns; /* for threads over time; 0 for none */
	enum stall_search stalls;
	bool stalls_anywhere; /* rather than within the window */
	bool untranslated;    /* its notices are for a machine format */
	bool quick;           /* a very large window may be estimated from a subsample */
};

static inline bool query_is_of_waits(const struct query *query)
{
	return query->measure == MEASURE_WAITS;
}

/* Whether the inlined functions that the filter names count as functions in their own right. */
static inline bool query_finds_inlined(const struct query *query)
{
	return query->inlines && filter_may_name_inlined(&query->filter);
}

static inline bool query_reads_intervals(const struct query *query)
{
	return query->exact_window || query->with_running || query->stretches ||
	       query->lane_columns || query->stalls;
}

/*
 * Returns a copy that owns its strings and its set of unfolded rows, for use on another thread.
 * It shares `last_frames` and the filter's lists, which must last as long as the run does.
 */
struct query *query_copy(const struct query *query);

/* Frees such a copy. NULL is allowed. */
void query_destroy(struct query *copy);
