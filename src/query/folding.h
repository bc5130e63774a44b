/*
 * Decides what becomes of each frame of a stack under a query's mode of frames. The stored stacks
 * have everything, so the mode can change for the past too.
 *
 * A stack is followed from its root. The owner is whom the frames so far are working for, and a
 * frame's treatment depends on that and on its own role (runtime/roles/roles.h).
 */
#pragma once

#include "query/namer.h"

enum owner {
	OWNER_NONE, /* no script function has been called yet */
	OWNER_SCRIPT,
	OWNER_COMPILATION,
	OWNER_COLLECTION,

	OWNER_LIBRARY = 4, /* is added inside another library in the runtime's file */
};

struct treatment {
	uint32_t label;    /* a function that goes outside the frame, or 0 */
	uint32_t stand_in; /* a function that takes the frame's place, or 0 */
	bool is_hidden;    /* its samples count for the frame outside it */
};

/* The slow paths of the functions below, which cost next to nothing where there is no runtime. */
enum owner change_owner(enum owner outside, const struct function *function);
struct treatment decide_treatment(struct namer *namer, const struct query *query, enum owner owner,
				  uint32_t location, uint32_t caller);
bool role_may_fold(struct namer *namer, const struct query *query, uint32_t location);

/* `location` may be 0. */
static inline enum role role_at(struct namer *namer, uint32_t location)
{
	return location ? namer_at(namer, namer_function(namer, location))->key.role : ROLE_NONE;
}

/* The owner inside a frame of that function. Only the frames that are shown change it. */
static inline enum owner owner_inside(enum owner outside, const struct function *function)
{
	return outside || function->key.role ? change_owner(outside, function) : OWNER_NONE;
}

/* `caller` is the location in the frame before, or 0. */
static inline struct treatment frame_treatment(struct namer *namer, const struct query *query,
					       enum owner owner, uint32_t location, uint32_t caller)
{
	return role_at(namer, location) ? decide_treatment(namer, query, owner, location, caller)
					: (struct treatment){ 0 };
}

/* Whether the samples at a location may count for another function, depending on their callers. */
static inline bool location_may_fold(struct namer *namer, const struct query *query,
				     uint32_t location)
{
	return role_at(namer, location) && role_may_fold(namer, query, location);
}
