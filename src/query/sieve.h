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
struct sieve {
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

enum passage {
	PASSAGE_IDLE,
	PASSAGE_NONE,
	PASSAGE_BY_CALLER, /* only a frame other than its own passes */
	PASSAGE_BY_SELF,
	PASSAGES
};

struct sifted {
	enum passage passage;
	uint32_t path;
	bool task_has_text; /* which then stands for every one of its frames */
	bool of_guest, in_kernel;
};

enum sieve_depth {
	SIEVE_LEAVES,
	SIEVE_STACKS,
	SIEVE_INLINES, /* if the query wants them */
};

/*
 * Readies it for a query. If that sifts as the previous one did and no name has changed, paths and
 * verdicts are kept, and this returns true. Deinitialise it after a query that waited for a name.
 */
bool sieve_begin(struct sieve *sieve, struct namer *namer, const struct query *query,
		 enum sieve_depth depth);
void sieve_deinit(struct sieve *sieve);

/* Equal for queries that let the same cells through. */
uint64_t sieve_hash_filter(const struct query *query);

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

void sieve_judge(struct sieve *sieve, const struct cell_key *cell);

/* The most that a cell's passage can be, going by its task and its leaf alone. */
static inline enum passage sieve_glance(struct sieve *sieve, const struct cell_key *cell)
{
	const struct filter *filter = &sieve->query->filter;

	if (!sieve->context_verdicts.items[cell->context] ||
	    !sieve->leaf_verdicts.items[cell->leaf])
		sieve_judge(sieve, cell);
	unsigned task = sieve->context_verdicts.items[cell->context],
		 leaf = sieve->leaf_verdicts.items[cell->leaf];

	if (task & leaf & VERDICT_IDLE)
		return PASSAGE_IDLE;
	if (!(task & VERDICT_PASSES) || (filter->has_cpu && filter->cpu != cell->cpu))
		return PASSAGE_NONE;
	if ((leaf & VERDICT_PASSES && (task | leaf) & VERDICT_HAS_TEXT) ||
	    cell->event == WAIT_EVENT)
		return PASSAGE_BY_SELF;
	return sieve->stacks ? PASSAGE_BY_CALLER : PASSAGE_NONE;
}

/* Whether the filter lets a cell's task through, whatever its code. */
bool sieve_admits_task(struct sieve *sieve, const struct cell_key *cell);

struct sifted sieve_cell(struct sieve *sieve, const struct cell_key *cell);
bool sieve_passes(struct sieve *sieve, uint32_t function, bool task_has_text);

static inline const struct path *sieve_path(const struct sieve *sieve, uint32_t id)
{
	return interner_at(&sieve->paths, id);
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
