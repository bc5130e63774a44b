/* Applies one query's filter to cells, and turns their stacks into paths of named functions. */
#pragma once

#include "query/namer.h"

struct path_key {
	uint32_t parent, function;
};

/* A node in the tree of named stacks. Its id is higher than its parent's. */
struct path {
	struct path_key key;
	uint32_t self; /* the function that a sample ending here counts for */
	uint8_t self_verdict;
	bool is_last;   /* what it calls counts as its own */
	bool has_match; /* it or an ancestor passes the filter */
};

/* All zeros is one that knows nothing yet. */
struct filter_cache {
	struct namer *namer;
	const struct query *query;
	bool stacks; /* or a path is only its leaf */
	bool inlines, lines;
	bool selects_code;  /* by its names */
	uint64_t signature; /* of all that what follows depends on */
	struct interner paths;
	VEC(uint32_t) path_of_stack, path_of_leaf;
	VEC(uint8_t) context_verdicts, leaf_verdicts, function_verdicts;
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
	bool task_has_text; /* which then stands for every one of its frames */
	bool of_guest, in_kernel;
};

enum path_depth {
	PATH_OF_LEAVES,
	PATH_OF_STACKS,
	PATH_OF_INLINES, /* if the query wants them */
};

/*
 * Readies it for a query. If that filters as the previous one did and no name has changed, paths
 * and verdicts are kept, and this returns true. Deinitialise it after a query that waited for a
 * name.
 */
bool filter_cache_begin(struct filter_cache *cache, struct namer *namer, const struct query *query,
			enum path_depth depth);
void filter_cache_deinit(struct filter_cache *cache);

/* Equal for queries that let the same cells through. */
uint64_t filter_hash(const struct query *query);

/* What is remembered of a context, a function or a leaf. */
enum {
	VERDICT_MADE = 1,
	VERDICT_PASSES = 2, /* all but the text */
	VERDICT_HAS_TEXT = 4,
	VERDICT_IDLE = 8, /* the idle task, or one of its functions */
	VERDICT_GUEST = 16,
	VERDICT_LAST_FRAME = 32,
	VERDICT_KERNEL = 64,
	VERDICT_HIDDEN = 128,
};

void filter_cache_judge(struct filter_cache *cache, const struct cell_key *cell);

/* The most that a cell's match can be, going by its task and its leaf alone. */
static inline enum match filter_cache_best_match(struct filter_cache *cache,
						 const struct cell_key *cell)
{
	const struct filter *filter = &cache->query->filter;

	if (!cache->context_verdicts.items[cell->context] ||
	    !cache->leaf_verdicts.items[cell->leaf])
		filter_cache_judge(cache, cell);
	unsigned task = cache->context_verdicts.items[cell->context],
		 leaf = cache->leaf_verdicts.items[cell->leaf];

	if (task & leaf & VERDICT_IDLE)
		return MATCH_IDLE;
	if (!(task & VERDICT_PASSES) || (filter->has_cpu && filter->cpu != cell->cpu))
		return MATCH_NONE;
	if ((leaf & VERDICT_PASSES && (task | leaf) & VERDICT_HAS_TEXT) ||
	    query_is_of_waits(cache->query))
		return MATCH_BY_SELF;
	return cache->stacks ? MATCH_BY_CALLER : MATCH_NONE;
}

/* Whether the filter lets a cell's task through, whatever its code. */
bool filter_cache_admits_task(struct filter_cache *cache, const struct cell_key *cell);

struct cell_match filter_cache_match(struct filter_cache *cache, const struct cell_key *cell);
bool filter_cache_passes(struct filter_cache *cache, uint32_t function, bool task_has_text);

static inline const struct path *filter_cache_path(const struct filter_cache *cache, uint32_t id)
{
	return interner_at(&cache->paths, id);
}

/* Whether a cell of the table that the query measures is of its event too. */
static inline bool query_counts_cell(const struct query *query, const struct cell *cell)
{
	return query_is_of_waits(query) || cell->key.event == query->event;
}

static inline struct amount cell_amount(const struct cell *cell)
{
	double weight = (double)cell->weight;

	/* A cell that was drawn to stand for others is one observation, whatever its count. */
	return (struct amount){
		cell->count, cell->weight,
		weight * weight / (cell->key.resampled || !cell->count ? 1 : (double)cell->count)
	};
}
