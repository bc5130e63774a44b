/* Applies one query's filter to cells, and turns their stacks into paths of named functions. */
#pragma once

#include "query/namer.h"

struct path_key {
	uint32_t parent, function;
};

/* A node in the tree of named stacks. Its id is higher than its parent's. */
struct path {
	struct path_key key;
	uint32_t self;  /* the function that a sample ending here counts for */
	bool has_match; /* it or an ancestor passes the filter */
};

struct sieve {
	struct namer *namer;
	const struct query *query;
	bool stacks; /* or a path is only its leaf */
	bool inlines;
	struct interner paths;
	uint32_t *path_of_stack, *path_of_leaf;
	uint8_t *context_verdicts;
	VEC(uint8_t) function_verdicts;
};

enum passage {
	PASSAGE_IDLE,
	PASSAGE_NONE,
	PASSAGE_BY_CALLER, /* only a frame other than its own passes */
	PASSAGE_BY_SELF,
};

struct sifted {
	enum passage passage;
	uint32_t path;
	bool task_has_text; /* which then stands for every one of its frames */
};

void sieve_init(struct sieve *sieve, struct namer *namer, const struct query *query, bool stacks);
void sieve_deinit(struct sieve *sieve);

struct sifted sieve_cell(struct sieve *sieve, const struct cell_key *cell);
bool sieve_passes(struct sieve *sieve, uint32_t function, bool task_has_text);

static inline const struct path *sieve_path(const struct sieve *sieve, uint32_t id)
{
	return interner_at(&sieve->paths, id);
}

struct amount cell_amount(const struct cell *cell);
