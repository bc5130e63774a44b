/*
 * Names the profile's locations when they are first asked for, and caches the names. Locations with
 * the same names share one `struct function`, whose id the rest of a query works with. The namer
 * also carries the state of the running query: its snapshot, its lock and its needs.
 *
 * A symbol table tells in advance which of its functions have namesakes. DWARF is too large for
 * that, so an inlined function is shown by its bare name until a namesake of it is met. So is a
 * script function (script_names.h).
 */
#pragma once

#include "api/result.h"
#include "dso/dso_set.h"
#include "dso/needs.h"
#include "profile/profile.h"
#include "query/script_names.h"
#include "runtime/roles/roles.h"

enum {
	STEPS_PER_YIELD = 4096
};

struct function_key {
	uint64_t nameless_in;      /* the DSO that lacks its name, or 0 */
	uint32_t dso_name, symbol; /* ids in the namer's strings; see namer_symbol() */
	uint32_t other_symbols;    /* likewise; as in `struct facts` */
	uint32_t srcline;          /* likewise; 0 unless this stands for one source line */
	uint32_t srcfile;          /* likewise; a script function always has it, if it is known */
	uint32_t tier;             /* likewise; 0 unless this stands for one tier */
	uint32_t namesakes;        /* an inlined function's id in the namer's; else 0 */
	uint32_t script;           /* a script function's id in the namer's; else 0 */
	uint16_t kind, role, language;
	uint8_t inlined, ran_inlined; /* as in `struct facts` */
};

struct function {
	struct function_key key;
	uint64_t hash; /* of its names */
	struct location location;
	bool idle, loading, unknown;
	bool is_scheduler; /* what it calls on a wait's stack only took that stack */
	bool shared;       /* it stands for several functions whose code was folded */
};

struct named_location {
	uint32_t function;
	uint32_t inlined;           /* its list's index in `inlined`; 0 until looked up */
	uint32_t line;              /* the function for its source line; 0 until looked up */
	uint8_t tier, script_flags; /* as in `struct script_frame`; 0 for other code */
	bool outlined;              /* see `struct function_identity` */
	uint64_t version;           /* of the DSOs' names, if a better name may come; else 0 */
};

struct namer {
	const struct profile *profile;
	struct dso_set *dsos;
	struct strpool strings;
	struct interner functions;
	struct interner starts;  /* each named function by its start, to demangle it once */
	struct interner callees; /* which function of shared code each caller has called */
	struct interner namesakes;
	struct script_names scripts;
	struct wait_causes *causes; /* borrowed, for those who are given only the namer */
	VEC(struct named_location) locations;
	VEC(uint32_t) inlined; /* lists of functions, each ending with 0 */
	uint32_t generation;
	bool has_runtime_frames; /* it has met a script function, a collector or a compiler */
	/* Of the running query: */
	const struct profile_snapshot *snapshot;
	struct turn_lock *lock; /* the model's, or NULL */
	struct needs needs;
	bool waiting; /* something that it needs is still being loaded */
	uint32_t steps;
};

void namer_init(struct namer *namer, const struct profile *profile, struct dso_set *dsos);
void namer_deinit(struct namer *namer);

/* Prepares for a query, which must leave `needs` empty again when it ends. */
void namer_begin(struct namer *namer, const struct profile_snapshot *snapshot,
		 struct turn_lock *lock);

/*
 * A long loop of a query calls this now and then, to let the engine add samples. Pointers into the
 * profile's tables or into a DSO are invalid afterwards. The snapshot's slices and the namer's own
 * data stay valid.
 */
static inline void namer_yield(const struct namer *namer)
{
	turn_yield(namer->lock);
}

/* The same, for a loop whose steps are too short for each to be worth a yield. */
static inline void namer_count_step(struct namer *namer)
{
	if (++namer->steps % STEPS_PER_YIELD == 0)
		namer_yield(namer);
}

static inline const struct function *namer_at(const struct namer *namer, uint32_t function)
{
	return interner_at(&namer->functions, function);
}

/* The slow path of namer_function(). */
uint32_t namer_look_up(struct namer *namer, uint32_t id);

/* Returns the function of the location that has this id in the profile. */
static inline uint32_t namer_function(struct namer *namer, uint32_t id)
{
	const struct named_location *named = &namer->locations.items[id];

	return named->function && !named->version ? named->function : namer_look_up(namer, id);
}

/* The slow path of namer_called(). */
uint32_t namer_choose_callee(struct namer *namer, uint32_t id, uint32_t caller);

/*
 * The same as namer_function(), except that the location of its caller, which may be 0, can tell
 * which function of shared code it is.
 */
static inline uint32_t namer_called(struct namer *namer, uint32_t id, uint32_t caller)
{
	uint32_t function = namer_function(namer, id);

	return caller && namer_at(namer, function)->shared ? namer_choose_callee(namer, id, caller)
							   : function;
}

/* Whether a location is in a part that was split off its function. */
static inline bool namer_is_outlined(struct namer *namer, uint32_t id)
{
	namer_function(namer, id);
	return namer->locations.items[id].outlined;
}

/* Whether a frame is only the outlined rest of its caller, so that the two are one call. */
bool namer_continues(struct namer *namer, uint32_t id, uint32_t caller);

/* The same for a caller that is this inlined function. */
bool namer_continues_inlined(struct namer *namer, uint32_t id, uint32_t inlined);

/* A location's function, told apart by source line. */
uint32_t namer_line(struct namer *namer, uint32_t id);

/* A function of that location, told apart by the tier that it ran in there. */
uint32_t namer_tier(struct namer *namer, uint32_t id, uint32_t function);

/* The label for the work of a collector's or a compiler's function. */
uint32_t namer_work(struct namer *namer, uint32_t function);

/* What stands for a script function where only the interpreter that runs it is to be shown. */
uint32_t namer_interpreter(struct namer *namer, uint32_t function);

/* The function of any code, sampled or not. */
uint32_t namer_code(struct namer *namer, const struct dso *dso, uint64_t offset);

/* Returns NULL if there is no position, or if it has yet to be read, which sets *pending. */
const struct source_position *namer_position(struct namer *namer, struct dso *dso, uint64_t offset,
					     bool *pending);

static inline struct location namer_location(const struct namer *namer, uint32_t id)
{
	return *(const struct location *)interner_at(&namer->profile->locations, id);
}

/* The location that a stack ends with, or 0 for the empty one. */
static inline uint32_t namer_innermost(const struct namer *namer, uint32_t stack)
{
	const struct stack_node *node = stack ? interner_at(&namer->profile->stacks, stack) : NULL;

	return node ? node->location : 0;
}

/* What a context's samples touched, named as if it were a function. */
const struct function *namer_data(struct namer *namer, const struct context *context);

/* The name of the variable at a location of data, with the distance if it is large; or NULL. */
const char *namer_variable(struct namer *namer, uint32_t id);

/* The functions inlined there, the outermost first, then 0. Valid until the next call. */
const uint32_t *namer_inlined(struct namer *namer, uint32_t id);

/* A function's name as it is shown. An inlined one's is final once all frames have been named. */
const char *namer_symbol(const struct namer *namer, uint32_t function);

static inline const char *namer_text(const struct namer *namer, uint32_t string)
{
	return strpool_text(&namer->strings, string);
}

/* Whether a name that someone gave selects the function. */
bool namer_has_symbol(const struct namer *namer, uint32_t function, const char *name);
