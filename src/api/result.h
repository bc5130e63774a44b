/*
 * The answer to a query, as plain data that stays valid whatever the engine does next. It owns its
 * strings. They are as the sampled programs gave them, so they must be cleaned for display.
 */
#pragma once

#include "api/query.h"
#include "api/stack_end.h"
#include "base/arena.h"

enum {
	TREND_LENGTH = 10
};

struct event_info {
	char name[128];
	uint64_t frequency, period; /* one of them, or neither for waits */
	bool user_only;
	bool in_nanoseconds; /* the unit of its weights */
	bool measures_time;
	bool timed;                      /* a summary's `timing` turns its weights into CPU time */
	bool lacks_times, lacks_periods; /* a recording left them out, so its rates are unknown */
	double missed; /* the share of time without a counter; rates allow for it */
};

/* Whether each of its samples stands for a known time, and is kept with that for a while. */
static inline bool event_has_intervals(const struct event_info *event)
{
	return event->measures_time && !event->lacks_times &&
	       (event->in_nanoseconds || event->frequency);
}

struct amount {
	uint64_t samples, weight;
	double variance;  /* of the weight, as an estimate */
	uint64_t longest; /* of its waits */
};

/* A stretch is one wait, or an unbroken run of one thread's samples. */
struct stretches {
	uint64_t longest;
	double count, time; /* of those that are at least half as long */
	double shorter;     /* how many others there are */
};

enum row_role {
	ROW_GROUP, /* of a list, or one level of a hierarchy */
	ROW_FRAME, /* of a tree or a chain */
	ROW_CALLER,
	ROW_FOCUS,
	ROW_CALLEE,
};

static inline bool row_role_is_neighbour(enum row_role role)
{
	return role == ROW_CALLER || role == ROW_FOCUS || role == ROW_CALLEE;
}

static inline bool query_ranks_by_self(const struct query *query, enum row_role role)
{
	return role == ROW_GROUP && query->order == ORDER_BY_SELF;
}

/* Rows come in depth-first order. Only the facts that `keys` read mean anything. */
struct row {
	uint64_t id; /* the same in every answer */
	uint32_t depth;
	bool has_children;
	enum row_role role;
	struct sort_keys keys; /* the last is its own level's */
	struct amount self, total;
	struct amount self_before, total_before; /* in the baseline */
	float trend[TREND_LENGTH];               /* weight a second */
	struct stretches stretches;              /* of its total; the result says what is known */
	const char *main_resource, *main_waker;  /* if the query asks for leaders; else "" */
	/* Of an inlined function in a list: the function that has most of it, or "". */
	const char *host;
	uint32_t other_hosts;
	uint32_t processes; /* that a row of the process level stands for, if several; else 0 */

	struct facts facts;
	struct location location; /* of one of its samples */
};

enum line_kind {
	LINE_FUNCTION,
	LINE_SOURCE,
	LINE_INSTRUCTION,
	LINE_REMARK, /* why something is missing */
};

/* A line of a listing. Only an instruction uses all of the fields. */
struct line {
	uint64_t id; /* the same in every answer */
	enum line_kind kind;
	const char *text;            /* a function's name; NULL for source that cannot be read */
	struct amount self, beneath; /* `beneath` is in its callees and in interrupts */
	struct location location;

	const char *file; /* a function's is its DSO; NULL if unknown */
	int number;
	const char *inlined;        /* "outer > inner", or NULL */
	const char *host;           /* of an inlined function; else NULL */
	const char *source;         /* an instruction's line, or NULL */
	const struct facts *script; /* of a script function and of its sampled lines; or NULL */

	uint64_t address;
	const char *bytes; /* in hexadecimal */
	enum flow flow;
	unsigned loops; /* how many loops it is inside */
	bool is_target;
	size_t jumps_to;         /* the index of a line, or 0 */
	struct location target;  /* in another function */
	const char *target_name; /* or NULL */
};

struct listing {
	VEC(struct line) lines;
	struct amount self, total; /* of all of its functions */
};

/* Traces are whole stacks with addresses, for pprof. In them, an unknown string is "". */
struct trace_mapping {
	const char *path, *build_id;
};

struct trace_frame {
	const char *function, *file;
	int line;
};

struct trace_site {
	size_t mapping; /* its index plus one; 0 for a label */
	uint64_t offset;
	size_t first_frame, frame_count; /* the inlined ones first, from the innermost */
};

struct trace {
	struct amount amount;
	size_t first_step, depth; /* from the leaf */
	const char *process_name, *comm, *cgroup;
	int32_t pid, tid;
	enum task_state state;
	const char *reason, *resource, *waker; /* of a wait */
};

struct traces {
	VEC(struct trace_mapping) mappings;
	VEC(struct trace_frame) frames;
	VEC(struct trace_site) sites;
	VEC(uint32_t) steps; /* indexes into `sites` */
	VEC(struct trace) all;
};

struct timeline_point {
	struct span span;
	struct amount amount;
};

enum lane_fill {
	LANE_EMPTY, /* no sample and no wait of the thread is in that column */
	LANE_UNKNOWN,
	LANE_IDLE,
	LANE_PARTLY, /* for less than half of the column, but more than for anything else */
	LANE_MOSTLY,
};

struct lane_cell {
	uint8_t fill;
	uint8_t reason; /* from LANE_PARTLY on; REASON_NONE is running */
};

/* One thread over the window. */
struct lane {
	struct facts facts; /* of its task */
	const struct lane_cell *cells;
};

struct lanes {
	VEC(struct lane) all; /* the busiest first */
	size_t columns;
	size_t idle, left_out; /* threads that have no lane: as they are hidden, or too many */
};

/* The time of one of that many columns. */
static inline struct span lane_column(struct span window, size_t columns, size_t column)
{
	uint64_t step = span_length(window) / columns, rest = span_length(window) % columns;

	return (struct span){ window.from + step * column + rest * column / columns,
			      window.from + step * (column + 1) + rest * (column + 1) / columns };
}

struct stall {
	struct span span;
	bool is_usual;      /* its thread spends most of its time like this */
	struct facts facts; /* of its task, its function and its reason */
};

/* The totals of one span of time. */
struct summary {
	struct span span;    /* as it was rounded */
	struct amount all;   /* all but idle time */
	struct amount shown; /* what passes the filter */
	struct amount
		idle; /* the idle task; or the waits that pass the filter but are hidden as idle */
	uint64_t kernel_weight, guest_weight; /* of `shown`; the kernel is the host's */
	struct amount matched;                /* the samples that have any frame that passes */
	uint64_t base_weight;                 /* what shares are of */
	uint64_t endings[STACK_ENDS];         /* samples, of `shown` */
	uint64_t taken[MAX_EVENTS];           /* samples of every event, before any filter */
	uint64_t waits_taken;                 /* likewise, if the query is of waits */
	uint64_t lost, throttled;
	uint64_t lost_changes; /* of `lost`: the records of maps and tasks */
	struct timing timing;
	uint64_t unrecorded; /* the time within the span that no slice covers */
	/* Of waits: */
	uint64_t unwatched, unknown;   /* times within the span; records were lost in the latter */
	struct amount drawn;           /* of `matched`: what is estimated from some of the waits */
	uint64_t grain;                /* the most time that one of those stands for */
	uint64_t weight_without_stack; /* of `matched` */
	bool is_exact;                 /* the span was not rounded */
	bool thinned, estimated;       /* subsampled in the history; subsampled for this query */
};

struct result {
	struct event_info event;
	struct summary window, baseline;
	bool compared;
	bool incomplete;         /* some names are still being loaded */
	bool has_runtime_frames; /* so the query's mode of frames may have made a difference */
	bool has_more_rows;      /* than the query's `most_rows` */
	bool has_running;        /* among its waits */
	bool has_longest;        /* its rows' `longest` is known */
	bool has_stretches;      /* all about them is */
	size_t trend_length;     /* no more than the window has slices; 0 for a single one */
	VEC(struct row) rows;
	struct lanes lanes;
	VEC(struct stall) stalls;
	struct listing listing;
	struct traces traces;
	VEC(struct timeline_point) timeline; /* in order; nothing was recorded between two points */
	struct buffer snapshot;              /* the bytes of its file */
	string_vec notices;
	const char
		*filter_hint; /* the first of them about a filter that matches nothing; or NULL */
	const char *headline; /* one of them that explains the figures; or NULL */
	struct arena strings;
};

/* Where a row's code and its names come from. Each is NULL if unknown. */
struct details {
	char *path, *build_id, *names_from, *source, *advice;
	bool incomplete;
};

void details_deinit(struct details *details);

void result_destroy(struct result *result);

/* Adds a notice, which it takes over, and makes it the headline if there is none yet. */
void result_add_headline(struct result *result, char *notice);

static inline void cleanup_result(struct result **result)
{
	result_destroy(*result);
}
#define auto_result CLEANUP(cleanup_result)

static inline bool event_is_multiplexed(const struct event_info *event)
{
	return event->missed >= 0.02;
}

static inline void amount_add(struct amount *sum, const struct amount *amount)
{
	sum->samples += amount->samples;
	sum->weight += amount->weight;
	sum->variance += amount->variance;
	sum->longest = sum->longest > amount->longest ? sum->longest : amount->longest;
}

/* A line's own samples are a share of the listing's own; those beneath it, of its total. */
double line_self_percent(const struct result *result, const struct line *line);
double line_beneath_percent(const struct result *result, const struct line *line);

/* Returns an amount as a percentage of the window's base weight. */
double result_percent(const struct result *result, const struct amount *amount);

static inline bool summary_is_approximate(const struct summary *summary)
{
	return summary->thinned || summary->estimated ||
	       summary->drawn.weight > summary->matched.weight / 100;
}

static inline bool summary_is_unwatched(const struct summary *summary)
{
	return summary->unwatched && summary->unwatched == span_length(summary->span) &&
	       !summary->all.weight;
}

/* The largest standard error that a share of the summary has, in points. */
double summary_standard_error(const struct summary *summary);

static inline bool result_has_rates(const struct result *result)
{
	return !result->event.lacks_times && !result->event.lacks_periods;
}

/* Whether rates are CPUs kept busy (or threads kept waiting), rather than events a second. */
bool result_counts_cores(const struct result *result);

/*
 * An amount of the result's window or baseline: in nanoseconds if it counts cores, else in events.
 * Its rate is in cores, or events a second.
 */
double result_value(const struct result *result, const struct summary *of,
		    const struct amount *amount);
double result_rate(const struct result *result, const struct summary *of,
		   const struct amount *amount);

/* Its weight for each unit of time, to compare with other points. */
static inline double timeline_height(const struct timeline_point *point)
{
	return span_length(point->span)
		       ? (double)point->amount.weight / (double)span_length(point->span)
		       : 0;
}

struct change {
	double rate;      /* the window's less the baseline's */
	bool significant; /* beyond three standard errors */
};

struct change result_change(const struct result *result, const struct amount *now,
			    const struct amount *before);

/* What a row is ordered by: its own time in a list that is so ordered, else its total. */
struct ranking {
	const struct amount *now, *before;
};

struct ranking row_ranking(const struct query *query, const struct row *row);
struct change row_change(const struct result *result, const struct query *query,
			 const struct row *row);
