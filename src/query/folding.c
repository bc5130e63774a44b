#include "query/folding.h"

#include "runtime/script_frame.h"

/* A compiler may need a collection, but what a collector does to compiled code is still its own. */
static bool begins_work(enum owner owner, enum role role)
{
	owner &= ~OWNER_LIBRARY;
	return role_is_work(role) && owner != OWNER_COLLECTION &&
	       (owner != OWNER_COMPILATION || role == ROLE_COLLECTOR);
}

enum owner change_owner(enum owner outside, const struct function *function)
{
	enum role role = function->key.role;

	if (role == ROLE_SCRIPT || role == ROLE_INTERPRETER)
		return OWNER_SCRIPT;
	if (begins_work(outside, role))
		return role == ROLE_COLLECTOR ? OWNER_COLLECTION : OWNER_COMPILATION;
	if (role == ROLE_LIBRARY)
		return outside | OWNER_LIBRARY;
	return role == ROLE_EITHER || function->key.inlined ? outside : outside & ~OWNER_LIBRARY;
}

static bool has_flag(struct namer *namer, uint32_t location, enum script_flags flag)
{
	return role_at(namer, location) && namer->locations.items[location].script_flags & flag;
}

/* Whether a frame is the runtime's own, and something outside it can take its samples. */
static bool folds(struct namer *namer, enum owner owner, enum role role, uint32_t caller)
{
	switch (role) {
	case ROLE_RUNTIME:
		return (owner & ~OWNER_LIBRARY) != OWNER_NONE;
	case ROLE_EITHER:
		return owner != OWNER_NONE && !(owner & OWNER_LIBRARY);
	case ROLE_INTERPRETER:
		return has_flag(namer, caller, SCRIPT_ADDED);
	default:
		return role_is_work(role);
	}
}

static struct treatment treatment_among_native_frames(struct namer *namer, uint32_t location)
{
	const struct named_location *named = &namer->locations.items[location];

	if (named->script_flags & SCRIPT_ADDED)
		return (struct treatment){ .is_hidden = true };
	if (named->tier == TIER_INTERPRETED)
		return (struct treatment){ .stand_in = namer_interpreter(namer, named->function) };
	return (struct treatment){ 0 };
}

struct treatment decide_treatment(struct namer *namer, const struct query *query, enum owner owner,
				  uint32_t location, uint32_t caller)
{
	enum role role = role_at(namer, location);

	if (!query->inlines && has_flag(namer, location, SCRIPT_INLINED) &&
	    role_at(namer, caller) == ROLE_SCRIPT)
		return (struct treatment){ .is_hidden = true };
	if (query->frames == MODE_NATIVE)
		return treatment_among_native_frames(namer, location);
	return (struct treatment){
		.label = begins_work(owner, role)
				 ? namer_work(namer, namer_function(namer, location))
				 : 0,
		.is_hidden = query->frames == MODE_MIXED && folds(namer, owner, role, caller),
	};
}

bool role_may_fold(struct namer *namer, const struct query *query, uint32_t location)
{
	enum role role = role_at(namer, location);

	if (role != ROLE_SCRIPT)
		return query->frames == MODE_MIXED && role != ROLE_LIBRARY;
	if (query->frames == MODE_NATIVE &&
	    (has_flag(namer, location, SCRIPT_ADDED) ||
	     namer->locations.items[location].tier == TIER_INTERPRETED))
		return true;
	return !query->inlines && has_flag(namer, location, SCRIPT_INLINED);
}
