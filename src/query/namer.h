/* Gives the profile's locations their names when they are first asked for, and remembers them. */
#pragma once

#include "api/result.h"
#include "dso/dso_set.h"
#include "dso/needs.h"
#include "profile/profile.h"

enum {
	STEPS_PER_TURN = 4096
};

struct function_key {
	uint64_t nameless_in;      /* the DSO that lacks its name, or 0 */
	uint32_t dso_name, symbol; /* in the namer's strings */
	uint32_t srcline; /* there too; 0 unless this stands for one line of the function */

	uint16_t kind, inlined;
};

struct function {
	struct function_key key;
	uint64_t hash; /* of its names */
	struct location location;
	bool idle, loading, unknown;
};

struct named_location {
	uint32_t function;
	uint32_t inlined; /* where its list starts in `inlined`; 0 if it has not been looked up */
	uint32_t line;    /* the function's stand-in for its source line; 0 likewise */
	uint64_t version; /* of the DSOs' names, if a better name may come; else 0 */
};

struct namer {
	const struct profile *profile;
	struct dso_set *dsos;
	struct strpool strings;
	struct interner functions;
	struct interner
		starts; /* of functions with a name, which their other locations then share */
	VEC(struct named_location) locations;
	VEC(uint32_t) inlined; /* lists of functions, each ending with 0 */
	uint32_t generation;
	/* Of the query in hand: */
	const struct profile_snapshot *snapshot;
	struct turn_lock *lock; /* the model's, or NULL */
	struct needs needs;
	bool waiting; /* for a name */
	uint32_t steps;
};

void namer_init(struct namer *namer, const struct profile *profile, struct dso_set *dsos);
void namer_deinit(struct namer *namer);

/* Readies it for a query, which must leave `needs` empty again when it ends. */
void namer_begin(struct namer *namer, const struct profile_snapshot *snapshot,
		 struct turn_lock *lock);

/*
 * A long loop of a query calls this now and then, to let samples in. No pointer into the profile's
 * tables or into a DSO lasts across it. The snapshot's slices and the namer's own data do.
 */
static inline void namer_yield(const struct namer *namer)
{
	turn_yield(namer->lock);
}

/* The same, for a loop whose steps are too short for each to be worth a yield. */
static inline void namer_count_step(struct namer *namer)
{
	if (++namer->steps % STEPS_PER_TURN == 0)
		namer_yield(namer);
}

/* A location here is its id in the profile. */
uint32_t namer_name_anew(struct namer *namer, uint32_t id);

static inline uint32_t namer_function(struct namer *namer, uint32_t id)
{
	const struct named_location *named = &namer->locations.items[id];

	return named->function && !named->version ? named->function : namer_name_anew(namer, id);
}

/* The same, but told apart by source line. */
uint32_t namer_line(struct namer *namer, uint32_t id);

/* The function of any code, sampled or not. */
uint32_t namer_code(struct namer *namer, const struct dso *dso, uint64_t offset);

/* NULL if there is none, or it has yet to be looked up, which *pending tells. */
const struct source_position *namer_position(struct namer *namer, struct dso *dso, uint64_t offset,
					     bool *pending);

static inline struct location namer_location(const struct namer *namer, uint32_t id)
{
	return *(const struct location *)interner_at(&namer->profile->locations, id);
}

/* What a context's samples touched, named as if it were a function. */
const struct function *namer_data(struct namer *namer, const struct context *context);

/* The functions inlined there, the outermost first, then 0. Valid until the next call. */
const uint32_t *namer_inlined(struct namer *namer, uint32_t id);

static inline const struct function *namer_at(const struct namer *namer, uint32_t function)
{
	return interner_at(&namer->functions, function);
}

static inline const char *namer_text(const struct namer *namer, uint32_t string)
{
	return strpool_text(&namer->strings, string);
}
