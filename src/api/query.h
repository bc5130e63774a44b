/* A question about the profile. The screen and the reports ask the same ones. */
#pragma once

#include "api/instruction.h"
#include "api/sort_keys.h"
#include "api/types.h"
#include "base/clock.h"
#include "base/u64map.h"
#include "base/vec.h"

#include <regex.h>

/*
 * All zeros lets everything through but idle time. What it says of tasks selects samples. What it
 * says of code selects frames: a list counts those that pass, and a tree the stacks that have one.
 */
struct filter {
	uint64_t thread, process; /* serials */
	const char *comm, *cgroup;
	const string_vec *comms;
	bool has_cpu, has_machine;
	uint32_t cpu;
	int32_t machine;
	const char *data_dso, *data_symbol;
	enum task_state state; /* TASK_RUNNING for any */

	const char *dso, *symbol, *srcline;
	const string_vec *dsos, *symbols;
	bool kernel_only;

	const char *text; /* part of a name; in lower case, it matches either case */
	bool text_in_code, text_in_tasks;

	bool hide_kernel, hide_user, show_idle;
};

enum shape {
	SHAPE_LIST,      /* a row for each combination of the keys */
	SHAPE_HIERARCHY, /* a level for each key */
	SHAPE_TOP_DOWN,
	SHAPE_BOTTOM_UP,
	SHAPE_STACKS,     /* top-down, below a level of thread names */
	SHAPE_NEIGHBOURS, /* the callers of `focus`, itself, and its callees */
};

/* Whether its rows are told apart by the sort keys, rather than being frames. */
static inline bool shape_has_keys(enum shape shape)
{
	return shape == SHAPE_LIST || shape == SHAPE_HIERARCHY;
}

enum chains {
	CHAINS_NONE,
	CHAINS_OF_CALLERS, /* below a list's row, from it outwards */
	CHAINS_OF_CALLEES, /* below a list's row, the stacks that lead down to its samples */
};

enum row_order {
	ORDER_BY_SELF,
	ORDER_BY_TOTAL,
	ORDER_BY_NAME,
};

enum listing_mode {
	LISTING_NONE,
	LISTING_MIXED,
	LISTING_SOURCE,
	LISTING_INSTRUCTIONS,
};

/* The functions of one name, with their instructions. Only the filter's tasks apply to it. */
struct listing_request {
	enum listing_mode mode;
	const char *symbol; /* in any DSO; or NULL, for the name of the code at `location` */
	struct location location;
	enum syntax syntax;
};

struct query {
	enum shape shape;
	struct span window;     /* it is rounded to whole slices */
	struct span baseline;   /* to compare with; empty for none */
	bool against_reference; /* compare with the profile's reference, unless there is a baseline
				 */
	enum measure measure;
	unsigned event; /* whose samples are counted; waits ignore it */
	struct filter filter;
	struct sort_keys keys;
	const char *focus_dso, *focus_symbol;

	const regex_t *last_frames; /* a stack ends at a function that matches; may be NULL */
	bool totals;                /* in a list */
	bool inlines;               /* in trees and chains */
	bool relative;              /* shares are of what passes the filter, not of all */
	enum row_order order;
	double least_percent;
	uint64_t least_samples; /* of a list's row */
	bool least_of_shown;    /* that limit is relative, whatever the shares are */
	size_t most_rows;       /* at the top level; 0 for all */

	enum chains chains;
	const struct u64map *unfolded; /* the ids of the rows that get chains; NULL for all */
	double least_chain_percent;

	struct listing_request listing;
	bool trends, timeline, traces;
	bool untranslated; /* its notices are for a machine format */
	bool quick;        /* a window with very many cells may be estimated from a draw of them */
};

static inline bool query_is_of_waits(const struct query *query)
{
	return query->measure == MEASURE_WAITS;
}
