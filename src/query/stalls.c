#include "query/stalls.h"

#include "query/describe.h"
#include "query/stretches.h"

#include <math.h>

#define SHORTEST_STALL (10 * MILLISECOND)
/* What takes more of a thread's time than this is its usual state. */
#define USUAL_SHARE 0.5
/* How many runs of that length chance may be expected to give. */
#define MOST_BY_CHANCE 0.01
/* A callee names the stall if it takes this much of it. */
#define CALLEES_SHARE 0.8

enum {
	MOST_STALLS = 100
};

struct candidate {
	struct span span;
	uint64_t thread;
	uint32_t context, function;
	uint32_t path; /* of a run, or the cause of a wait */
	uint32_t samples;
	enum wait_reason reason;
	bool is_usual, is_repeat;
};

typedef VEC(struct candidate) candidate_vec;

/* A function that has been on the stack of all of a thread's latest samples. */
struct open_run {
	uint32_t path;
	size_t first; /* the index of its first sample */
};

struct run_finder {
	struct filter_cache cache;
	const struct timed_interval *samples; /* of one thread */
	VEC(struct open_run) open;            /* from the root down */
	struct u64map samples_of_path;
	candidate_vec runs;
};

static bool has_useful_name(const struct namer *namer, uint32_t id)
{
	const struct function *function = namer_at(namer, id);

	return function->key.kind != CODE_LABEL && !function->key.nameless_in && !function->unknown;
}

/* Ends the runs from that depth on, before the sample `end`. */
static void close_runs(struct run_finder *finder, size_t depth, size_t end)
{
	while (finder->open.count > depth) {
		struct open_run run = finder->open.items[--finder->open.count];
		const struct timed_interval *first = &finder->samples[run.first];
		struct span span = { interval_span(&first->interval).from,
				     finder->samples[end - 1].interval.end };

		u64map_set(&finder->samples_of_path, run.path,
			   u64map_get(&finder->samples_of_path, run.path) + end - run.first);
		if (span_length(span) >= SHORTEST_STALL)
			vec_push(&finder->runs,
				 { span, first->thread, first->interval.key.context,
				   filter_cache_path(&finder->cache, run.path)->key.function,
				   run.path, (uint32_t)(end - run.first) });
	}
}

/* A path's id is higher than its parent's, which leads to the frames that two stacks share. */
static void follow_sample(struct run_finder *finder, size_t index)
{
	const struct timed_interval *sample = &finder->samples[index];
	struct cell_match outcome = filter_cache_match(&finder->cache, &sample->interval.key);
	uint32_t path = outcome.match >= MATCH_BY_CALLER ? outcome.path : 0, shared = path;
	size_t depth = index && samples_are_unbroken(sample - 1, sample) ? finder->open.count : 0;
	size_t added = 0;

	while (shared != (depth ? finder->open.items[depth - 1].path : 0)) {
		if (depth && finder->open.items[depth - 1].path > shared) {
			depth--;
		} else {
			shared = filter_cache_path(&finder->cache, shared)->key.parent;
			added++;
		}
	}
	close_runs(finder, depth, index);
	vec_extend(&finder->open, depth + added);
	for (; added; added--, path = filter_cache_path(&finder->cache, path)->key.parent)
		finder->open.items[depth + added - 1] = (struct open_run){ path, index };
}

static int compare_lengths(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;
	int order = COMPARE(x->is_usual, y->is_usual);

	if (!order)
		order = COMPARE(x->is_repeat, y->is_repeat);
	if (!order)
		order = COMPARE(span_length(y->span), span_length(x->span));
	return order ? order : COMPARE(x->span.from, y->span.from);
}

/* A run comes before those within it, and a caller's before its callee's. */
static int compare_starts(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return x->span.from != y->span.from ? COMPARE(x->span.from, y->span.from)
					    : COMPARE(x->path, y->path);
}

static bool stands_out(const struct run_finder *finder, const struct candidate *run,
		       struct span history)
{
	double periods =
		(double)span_length(history) * run->samples / (double)span_length(run->span);
	double share = (double)u64map_get(&finder->samples_of_path, run->path) / periods;

	return share <= USUAL_SHARE && periods * pow(share, run->samples) <= MOST_BY_CHANCE;
}

/* The runs of one stall lie within each other. It takes the name of the innermost that fills it. */
static void choose_runs(struct run_finder *finder, struct span history, candidate_vec *stalls)
{
	const struct namer *namer = finder->cache.namer;
	struct span outermost = { 0 };

	vec_sort(&finder->runs, compare_starts);
	vec_foreach(run, &finder->runs) {
		if (!stands_out(finder, run, history))
			continue;
		if (!stalls->count || run->span.to > outermost.to) {
			outermost = run->span;
			vec_push(stalls, *run);
		} else if ((double)span_length(run->span) >=
				   CALLEES_SHARE * (double)span_length(outermost) &&
			   has_useful_name(namer, run->function)) {
			vec_last(stalls) = *run;
		}
	}
	finder->runs.count = 0;
	u64map_deinit(&finder->samples_of_path);
}

static void find_runs(struct namer *namer, struct query query, struct span history,
		      candidate_vec *stalls)
{
	struct run_finder finder = { 0 };
	timed_interval_vec samples = { 0 };

	query.measure = MEASURE_SAMPLES;
	filter_cache_begin(&finder.cache, namer, &query, PATH_OF_STACKS);
	list_samples_in_order(namer, &query, history, &samples);
	for (size_t first = 0, count; first < samples.count; first += count) {
		finder.samples = &samples.items[first];
		for (count = 0; first + count < samples.count &&
				finder.samples[count].thread == finder.samples->thread;
		     count++) {
			follow_sample(&finder, count);
			namer_count_step(namer);
		}
		close_runs(&finder, 0, count);
		choose_runs(&finder, history, stalls);
	}
	vec_free(&samples);
	vec_free(&finder.open);
	vec_free(&finder.runs);
	filter_cache_deinit(&finder.cache);
}

static void find_waits(struct namer *namer, struct query query, struct span history,
		       candidate_vec *stalls)
{
	CLEANUP(filter_cache_deinit) struct filter_cache cache = { 0 };
	CLEANUP(u64map_deinit) struct u64map time_of_kind = { 0 };
	size_t first = stalls->count;

	query.measure = MEASURE_WAITS;
	query.filter.hide_idle_waits = true;
	filter_cache_begin(&cache, namer, &query, PATH_OF_LEAVES);
	interval_foreach(wait, &namer->snapshot->intervals[MEASURE_WAITS], history) {
		namer_count_step(namer);
		if (wait->length < SHORTEST_STALL ||
		    filter_cache_match(&cache, &wait->key).match < MATCH_BY_CALLER)
			continue;
		uint64_t thread = profile_context_at(namer->profile, wait->key.context).thread;
		uint32_t id = wait_cause_of(namer->causes, &wait->key);
		const struct wait_cause *cause = wait_cause_at(namer->causes, id);
		uint64_t kind = hash_mix(thread, id);

		u64map_set(&time_of_kind, kind,
			   u64map_get(&time_of_kind, kind) + (uint64_t)wait->weight);
		vec_push(stalls, { interval_span(wait), thread, wait->key.context, cause->caller,
				   id, .reason = cause->reason });
	}
	uint64_t watched =
		span_length(history) - conditions_unwatched(&namer->profile->conditions, history);

	for (size_t i = first; i < stalls->count; i++) {
		struct candidate *wait = &stalls->items[i];
		uint64_t time = u64map_get(&time_of_kind, hash_mix(wait->thread, wait->path));

		wait->is_usual = (double)time > USUAL_SHARE * (double)watched;
	}
}

static void rank(const struct namer *namer, candidate_vec *stalls)
{
	CLEANUP(u64map_deinit) struct u64map kinds = { 0 };

	vec_sort(stalls, compare_lengths);
	vec_foreach(stall, stalls) {
		uint64_t kind =
			hash_mix(hash_mix(namer_at(namer, stall->function)->hash, stall->reason),
				 profile_context_at(namer->profile, stall->context).comm);

		stall->is_repeat = u64map_get(&kinds, kind);
		u64map_set(&kinds, kind, 1);
	}
	vec_sort(stalls, compare_lengths);
}

void stalls_fill(struct namer *namer, const struct query *query, struct result *result)
{
	const struct profile_snapshot *snapshot = namer->snapshot;
	struct span span = query->stalls_anywhere
				   ? (struct span){ 0, vec_last(&snapshot->slices).span.to }
				   : result->window.span;
	CLEANUP(u64map_deinit) struct u64map copies = { 0 };
	candidate_vec stalls = { 0 };

	find_runs(namer, *query,
		  (struct span){ MAX(span.from, snapshot->intervals[MEASURE_SAMPLES].since),
				 span.to },
		  &stalls);
	if (query->stalls == STALLS_OF_BOTH)
		find_waits(namer, *query,
			   (struct span){ MAX(span.from, snapshot->intervals[MEASURE_WAITS].since),
					  span.to },
			   &stalls);
	rank(namer, &stalls);
	stalls.count = MIN(stalls.count, MOST_STALLS);
	vec_foreach(found, &stalls) {
		struct stall stall = { found->span, found->is_usual };

		describe_context(namer, found->context, FACTS_OF_TASK, &stall.facts);
		describe_function(namer, found->function, &stall.facts);
		stall.facts.reason = found->reason;
		copy_facts(&stall.facts, &result->strings, &copies);
		vec_push(&result->stalls, stall);
	}
	vec_free(&stalls);
}
