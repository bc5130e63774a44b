#include "query/lanes.h"

#include "query/describe.h"

enum {
	MOST_LANES = 500,
	IDLE = REASONS, /* the activities are the reasons, with REASON_NONE for running, and this */
	ACTIVITIES,
	DRAWS = ACTIVITIES, /* beside them: how many cells stood for others, in a store */
	LEAST_DRAWS = 4,    /* fewer tell nothing of one thread, as they may have another's time */
};

/* Of a column: less than this is left out, unless there is nothing else. */
#define LEAST_SHARE 0.1

struct thread_times {
	uint64_t thread;
	uint32_t context; /* its latest */
	uint64_t busy;    /* all its time but the idle */
	unsigned rank;    /* by that, in coarse steps, so that lanes seldom change places */
	struct span seen;
	float (*columns)[DRAWS + 1];
};

enum coverage {
	NOT_RECORDED,
	RECORDED_WHOLE,
	RECORDED_THINNED,
};

struct painter {
	struct namer *namer;
	const struct query *query;
	struct span window;
	size_t columns;
	struct interner threads; /* of struct thread_times */
	void (*take)(struct painter *painter, struct thread_times *times, struct span span,
		     unsigned activity);
	bool is_filtered_by_code; /* so that a thread's other time need not be running time */
	const struct event_info *event;
	double density;          /* the share of a span that its activity takes */
	enum coverage *coverage; /* in a store: of each column */
	bool is_drawn;           /* the cell in hand */
};

static void add_up(struct painter *painter, struct thread_times *times, struct span span,
		   unsigned activity)
{
	if (activity != IDLE)
		times->busy += (uint64_t)(MIN(painter->density, 1) *
					  (double)span_overlap(span, painter->window));
	times->seen = (struct span){ times->seen.to ? MIN(times->seen.from, span.from) : span.from,
				     MAX(times->seen.to, span.to) };
}

static size_t column_at(const struct painter *painter, uint64_t time)
{
	double share = (double)subtract_or_zero(time, painter->window.from) /
		       (double)span_length(painter->window);

	return MIN((size_t)(share * (double)painter->columns), painter->columns - 1);
}

static void paint(struct painter *painter, struct thread_times *times, struct span span,
		  unsigned activity)
{
	for (size_t column = column_at(painter, span.from);
	     times->columns && column <= column_at(painter, span.to); column++) {
		uint64_t overlap =
			span_overlap(span, lane_column(painter->window, painter->columns, column));

		times->columns[column][activity] += (float)(painter->density * (double)overlap);
		times->columns[column][DRAWS] += (float)(overlap && painter->is_drawn);
	}
}

static void take_span(struct painter *painter, struct filter_cache *cache,
		      const struct cell_key *key, struct span span)
{
	struct namer *namer = painter->namer;
	struct context context = profile_context_at(namer->profile, key->context);
	bool is_wait = query_is_of_waits(cache->query);
	unsigned activity = REASON_NONE;

	namer_count_step(namer);
	if (context.tid <= 0 || (!is_wait && key->event != cache->query->event) ||
	    filter_cache_match(cache, key).match < MATCH_BY_CALLER)
		return;
	if (is_wait) {
		const struct wait_cause *cause =
			wait_cause_at(namer->causes, wait_cause_of(namer->causes, key));

		activity = cause->is_idle ? IDLE : cause->reason;
	}
	struct thread_times *times =
		intern_entry(&painter->threads, &context.thread, sizeof context.thread);

	times->context = key->context;
	painter->take(painter, times, span, activity);
}

static void follow_intervals(struct painter *painter, struct filter_cache *cache,
			     struct span within)
{
	interval_foreach(interval, &painter->namer->snapshot->intervals[cache->query->measure],
			 within) {
		struct span span = interval_span(interval);

		/* A wait that was drawn stands for the short ones that came before it. */
		if (query_is_of_waits(cache->query))
			span.from = subtract_or_zero(span.to, (uint64_t)interval->weight);
		take_span(painter, cache, &interval->key, span);
	}
}

static double time_of(const struct painter *painter, const struct cell *cell, bool is_wait)
{
	const struct event_info *event = painter->event;

	if (is_wait || event->in_nanoseconds)
		return (double)cell->weight;
	return event_has_intervals(event) ? (double)cell->count * SECOND / (double)event->frequency
					  : 0;
}

/* A store knows only in which slice the time was, so it is spread over that. */
static void follow_slices(struct painter *painter, struct filter_cache *cache)
{
	vec_foreach(slice, &painter->namer->snapshot->slices) {
		if (!slice_is_within(slice, painter->window))
			continue;
		vec_foreach(cell, &slice->cells[cache->query->measure]) {
			painter->density = time_of(painter, cell, query_is_of_waits(cache->query)) /
					   (double)span_length(slice->span);
			painter->is_drawn = cell->key.resampled;
			take_span(painter, cache, &cell->key, slice->span);
		}
	}
}

static void follow_log(struct painter *painter, enum measure measure, struct span within)
{
	struct query query = *painter->query;
	CLEANUP(filter_cache_deinit) struct filter_cache cache = { 0 };

	query.measure = measure;
	query.filter.hide_idle_waits = false;
	filter_cache_begin(&cache, painter->namer, &query, PATH_OF_LEAVES);
	if (painter->namer->snapshot->is_stored)
		follow_slices(painter, &cache);
	else
		follow_intervals(painter, &cache, within);
}

static void follow_logs(struct painter *painter, struct span within)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		follow_log(painter, measure, within);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread_times *x = *(struct thread_times *const *)a,
				  *y = *(struct thread_times *const *)b;
	int order = COMPARE(y->rank, x->rank);

	return order ? order : COMPARE(x->thread, y->thread);
}

static enum coverage coverage_of(const struct slice *slice)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		vec_foreach(cell, &slice->cells[measure])
			if (cell->key.resampled)
				return RECORDED_THINNED;
	return RECORDED_WHOLE;
}

static void find_coverage(const struct painter *painter)
{
	vec_foreach(slice, &painter->namer->snapshot->slices) {
		if (!span_overlap(slice->span, painter->window))
			continue;
		enum coverage coverage = coverage_of(slice);

		for (size_t column = column_at(painter, slice->span.from);
		     column <= column_at(painter, slice->span.to - 1); column++)
			painter->coverage[column] = MAX(painter->coverage[column], coverage);
	}
}

static bool is_known(const struct painter *painter, size_t column)
{
	const struct interval_log *logs = painter->namer->snapshot->intervals;
	struct span span = lane_column(painter->window, painter->columns, column);

	if (painter->namer->snapshot->is_stored)
		return painter->coverage[column] == RECORDED_WHOLE;
	return interval_log_covers(&logs[MEASURE_SAMPLES], span) &&
	       interval_log_covers(&logs[MEASURE_WAITS], span) &&
	       !conditions_lost(&painter->namer->profile->conditions, span);
}

static struct lane_cell cell_of(const struct painter *painter, const struct thread_times *times,
				size_t column, bool has_samples)
{
	struct span span = lane_column(painter->window, painter->columns, column);
	float *time = times->columns[column], length = (float)span_length(span), all = 0;
	unsigned most = REASON_NONE;

	if (time[DRAWS] > 0 && time[DRAWS] < LEAST_DRAWS)
		return (struct lane_cell){ LANE_UNKNOWN };
	for (unsigned activity = 0; activity < ACTIVITIES; activity++)
		all += time[activity];
	if (!has_samples && is_known(painter, column) && !painter->is_filtered_by_code &&
	    !conditions_unwatched(&painter->namer->profile->conditions, span))
		time[REASON_NONE] = MAX(0, (float)span_overlap(span, times->seen) - all);
	for (unsigned activity = 0; activity < IDLE; activity++)
		most = time[activity] > time[most] ? activity : most;
	if (time[most] >= LEAST_SHARE * length || (time[most] > 0 && time[most] >= time[IDLE]))
		return (struct lane_cell){ time[most] >= length / 2 ? LANE_MOSTLY : LANE_PARTLY,
					   (uint8_t)most };
	if (time[IDLE] > 0)
		return (struct lane_cell){ LANE_IDLE };
	return (struct lane_cell){ is_known(painter, column) ? LANE_EMPTY : LANE_UNKNOWN };
}

static void add_lane(const struct painter *painter, const struct thread_times *times,
		     bool has_samples, struct result *result)
{
	auto_free struct lane_cell *cells = xcalloc(painter->columns, sizeof *cells);
	CLEANUP(u64map_deinit) struct u64map copies = { 0 };
	struct lane lane = { 0 };
	bool is_idle = true;

	for (size_t column = 0; column < painter->columns; column++) {
		cells[column] = cell_of(painter, times, column, has_samples);
		is_idle &= cells[column].fill < LANE_PARTLY;
	}
	if (is_idle && painter->query->filter.hide_idle_waits) {
		result->lanes.idle++;
		return;
	}
	describe_context(painter->namer, times->context, FACTS_OF_TASK, &lane.facts);
	copy_facts(&lane.facts, &result->strings, &copies);
	lane.cells = arena_copy(&result->strings, cells, painter->columns * sizeof *cells);
	vec_push(&result->lanes.all, lane);
}

void lanes_fill(struct namer *namer, const struct query *query, const struct event_info *event,
		struct result *result)
{
	auto_free enum coverage *coverage = xcalloc(query->lane_columns, sizeof *coverage);
	bool has_samples = event_has_intervals(event);
	struct painter painter = { namer,
				   query,
				   result->window.span,
				   query->lane_columns,
				   INTERNER_OF(struct thread_times),
				   add_up,
				   filter_groups(&query->filter) & ~FACTS_OF_TASK ||
					   query->filter.text,
				   event,
				   1,
				   coverage };
	VEC(struct thread_times *) shown = { 0 };

	result->lanes.columns = painter.columns;
	if (!span_length(painter.window))
		return;
	if (namer->snapshot->is_stored)
		find_coverage(&painter);
	/* Without samples, a thread is known to run only between two of its waits. */
	follow_logs(&painter, has_samples ? painter.window : (struct span){ 0, FOREVER });
	interner_foreach(struct thread_times, times, &painter.threads) {
		times->rank =
			highest_bit(times->busy / (span_length(painter.window) / 256 + 1)) / 2 +
			(times->busy > 0);
		if (span_overlap(times->seen, painter.window))
			vec_push(&shown, times);
	}
	vec_sort(&shown, compare_threads);
	result->lanes.left_out = subtract_or_zero(shown.count, MOST_LANES);
	shown.count -= result->lanes.left_out;
	vec_foreach(times, &shown)
		(*times)->columns = xcalloc(painter.columns, sizeof *(*times)->columns);
	painter.take = paint;
	follow_logs(&painter, painter.window);
	vec_foreach(times, &shown) {
		add_lane(&painter, *times, has_samples, result);
		free((*times)->columns);
	}
	vec_free(&shown);
	interner_clear(&painter.threads);
}
