/*
 * Applies a query's filter to cells, and turns their stacks into paths of named functions. A
 * profile has far more cells than contexts, functions or stacks, so each of those is tested only
 * once. The outcomes are kept from query to query, for as long as the filter and the names stay the
 * same.
 */
#pragma once

#include "query/folding.h"

struct path_key {
	uint32_t parent, function;
};

/* A node in the tree of named stacks. Its id is higher than its parent's. */
struct path {
	struct path_key key;
	uint32_t self; /* the function that a sample ending here counts for */
	uint8_t self_flags;
	uint8_t owner;          /* inside it */
	bool is_in_scheduler;   /* of a wait, so that the kernel's frames inside are left out */
	bool is_last;           /* what it calls counts as its own */
	bool has_match;         /* it or an ancestor passes the filter */
	bool has_inlined_match; /* a function that is inlined into `self` here does */
};

/* All zeros is an empty cache. */
struct filter_cache {
	struct namer *namer;
	const struct query *query;
	bool stacks; /* if not, a path is only the function that gets the Self time */
	bool inlines, lines, tiers;
	bool finds_inlined;
	bool reads_causes;
	bool tells_code;           /* its filter or its sort keys do */
	struct sort_keys searched; /* for the filter's text */
	unsigned tested;           /* the groups of facts that the filter reads */

	uint64_t signature; /* a hash of everything that the tables below depend on */
	struct interner paths;
	VEC(uint32_t) path_of_stack, path_of_leaf;
	VEC(uint8_t) context_flags, leaf_flags, function_flags, cpu_flags, cause_flags;
};

enum match {
	MATCH_IDLE,
	MATCH_NONE,
	MATCH_BY_CALLER, /* only a frame other than its own passes */
	MATCH_BY_SELF,
	MATCH_KINDS
};

struct cell_match {
	enum match match;
	uint32_t path;
	uint32_t cause;     /* if the cache reads them */
	bool task_has_text; /* if so, all of its frames count as having the text */
	bool of_guest, in_kernel;
};

enum path_depth {
	PATH_OF_LEAVES,
	PATH_OF_STACKS,
	PATH_OF_INLINES, /* if the query wants them */
};

/*
 * Prepares the cache for a query, and returns whether its contents are still valid. Deinitialise it
 * after a query that met a name which was still loading.
 */
bool filter_cache_begin(struct filter_cache *cache, struct namer *namer, const struct query *query,
			enum path_depth depth);
void filter_cache_deinit(struct filter_cache *cache);

/* The hash is equal for queries that let the same cells through. */
uint64_t query_selection_hash(const struct query *query);

/* The flags that are cached for a context, a function, a leaf or a CPU. */
enum {
	TEST_DONE = 1,
	TEST_PASSES = 2, /* it meets every condition but the text */
	TEST_HAS_TEXT = 4,
	TEST_IDLE = 8, /* the idle task, or one of its functions */
	TEST_GUEST = 16,
	TEST_LAST_FRAME = 32,
	TEST_KERNEL = 64,
	TEST_HIDDEN = 128,
};

/* These two are the slow paths of the inline functions below. */
void filter_cache_test_cell(struct filter_cache *cache, const struct cell_key *cell);
bool filter_cache_test_cpu(struct filter_cache *cache, uint32_t cpu);

static inline bool filter_cache_admits_cpu(struct filter_cache *cache, uint32_t cpu)
{
	return !(cache->tested & FACTS_OF_CPU) || filter_cache_test_cpu(cache, cpu);
}

/* Returns an upper bound on a cell's match, from its task and its leaf, without its stack. */
static inline enum match filter_cache_best_match(struct filter_cache *cache,
						 const struct cell_key *cell)
{

	if (!cache->context_flags.items[cell->context] || !cache->leaf_flags.items[cell->leaf])
		filter_cache_test_cell(cache, cell);
	unsigned task = cache->context_flags.items[cell->context],
		 leaf = cache->leaf_flags.items[cell->leaf];

	if (task & leaf & TEST_IDLE)
		return query_is_of_waits(cache->query) ? MATCH_NONE : MATCH_IDLE;
	if (!(task & TEST_PASSES) || !filter_cache_admits_cpu(cache, cell->cpu))
		return MATCH_NONE;
	if ((leaf & TEST_PASSES && (task | leaf) & TEST_HAS_TEXT) ||
	    query_is_of_waits(cache->query) || cache->tested & FACTS_OF_CAUSE)
		return MATCH_BY_SELF;
	return cache->stacks ? MATCH_BY_CALLER : MATCH_NONE;
}

/* Whether a cell that is MATCH_BY_SELF at best may turn out otherwise, for its callers' sake. */
static inline bool filter_cache_needs_stack(struct filter_cache *cache, const struct cell_key *cell)
{
	return query_is_of_waits(cache->query) || cache->tested & FACTS_OF_CAUSE ||
	       (cache->tested & FACTS_OF_CODE &&
		location_may_fold(cache->namer, cache->query, cell->leaf));
}

/* The function that gets a cell's Self time, whatever the filter. */
uint32_t filter_cache_own_function(struct filter_cache *cache, const struct cell_key *cell);

/* Whether the filter lets a cell's task through, whatever its code. */
bool filter_cache_admits_task(struct filter_cache *cache, const struct cell_key *cell);

/* Whether it is a wait that the filter hides as idle, so that no share is taken of it. */
bool filter_cache_hides_wait(struct filter_cache *cache, const struct cell_key *cell);

struct cell_match filter_cache_match(struct filter_cache *cache, const struct cell_key *cell);
bool filter_cache_passes(struct filter_cache *cache, uint32_t function, bool task_has_text);

/* The least match with which a cell counts in the summary's `shown`, and in the timeline. */
static inline enum match least_match_shown(const struct query *query)
{
	return query->sums_any_frame ? MATCH_BY_CALLER : MATCH_BY_SELF;
}

static inline const struct path *filter_cache_path(const struct filter_cache *cache, uint32_t id)
{
	return interner_at(&cache->paths, id);
}

/* Of a function further in than a path's `self`. A wait has the kernel's frames there too. */
static inline bool is_inlined_into(const struct function *function, const struct function *self)
{
	return function->key.inlined && function->key.kind == self->key.kind;
}

/* Whether a cell of the query's measure is of its event, or is a wait that has any time. */
static inline bool query_counts_cell(const struct query *query, const struct cell *cell)
{
	return query_is_of_waits(query) ? cell->weight : cell->key.event == query->event;
}

/* How much of a cell's weight one observation is. */
static inline uint64_t cell_step(const struct cell *cell)
{
	/* A cell that was subsampled to stand for others is one observation, whatever its count. */
	if (cell->key.resampled)
		return cell->weight;
	if (cell->key.is_estimate)
		return cell_key_grain(&cell->key);
	return cell->count ? cell->weight / cell->count : MIN(cell->weight, cell_longest(cell));
}

static inline struct amount cell_amount(const struct cell *cell)
{
	return (struct amount){ cell->count, cell->weight,
				(double)cell->weight * (double)cell_step(cell),
				cell_longest(cell) };
}
