/*
 * Reads from a wait's stack and details why the thread waits: the reason, the *telling caller*, and
 * whether it only waits for work. That caller is the innermost function that is more than a part of
 * how to wait. Names can come late, so this is done for a query, and is cached for each stack.
 */
#pragma once

#include "query/namer.h"

struct wait_cause {
	uint32_t caller; /* a function */
	uint16_t reason, is_idle;
};

/* Initialise it with wait_causes_init(). */
struct wait_causes {
	struct namer *namer;
	uint64_t signature; /* of what the tables depend on; 0 if names were still loading */
	VEC(struct known_traits) of_function;
	VEC(struct stack_reading) of_stack;
	struct interner causes; /* an id is valid for as long as the profile's generation lasts */
	uint32_t generation;
};

void wait_causes_init(struct wait_causes *causes, struct namer *namer);
void wait_causes_deinit(struct wait_causes *causes);

/* Call these around each query, inside namer_begin(). */
void wait_causes_begin(struct wait_causes *causes);
void wait_causes_end(struct wait_causes *causes);

/* The id of a cell's cause. A sample of a running thread has one too. */
uint32_t wait_cause_of(struct wait_causes *causes, const struct cell_key *cell);

static inline const struct wait_cause *wait_cause_at(const struct wait_causes *causes, uint32_t id)
{
	return interner_at(&causes->causes, id);
}

struct waker_place {
	uint32_t function; /* the innermost outside libc and the kernel; or 0 */
	bool is_interrupt; /* of a kind that the tracer cannot see */
};

struct waker_place wait_causes_find_waker(struct wait_causes *causes, uint32_t stack);
