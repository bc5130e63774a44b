#include "query/folding.h"

#include "runtime/script_frame.h"

/* A compiler may need a collection, but what a collector does to compiled code is still its own. */
static bool begins_work(enum scene scene, enum role role)
{
	scene &= ~SCENE_LIBRARY;
	return role_is_work(role) && scene != SCENE_COLLECTION &&
	       (scene != SCENE_COMPILATION || role == ROLE_COLLECTOR);
}

enum scene change_scene(enum scene outside, const struct function *function)
{
	enum role role = function->key.role;

	if (role == ROLE_SCRIPT || role == ROLE_INTERPRETER)
		return SCENE_SCRIPT;
	if (begins_work(outside, role))
		return role == ROLE_COLLECTOR ? SCENE_COLLECTION : SCENE_COMPILATION;
	if (role == ROLE_LIBRARY)
		return outside | SCENE_LIBRARY;
	return role == ROLE_EITHER || function->key.inlined ? outside : outside & ~SCENE_LIBRARY;
}

static bool has_flag(struct namer *namer, uint32_t location, enum script_flags flag)
{
	return role_at(namer, location) && namer->locations.items[location].script_flags & flag;
}

/* Whether a frame is the runtime's own, and something outside it can take its samples. */
static bool folds(struct namer *namer, enum scene scene, enum role role, uint32_t caller)
{
	switch (role) {
	case ROLE_RUNTIME:
		return (scene & ~SCENE_LIBRARY) != SCENE_OUTSIDE;
	case ROLE_EITHER:
		return scene != SCENE_OUTSIDE && !(scene & SCENE_LIBRARY);
	case ROLE_INTERPRETER:
		return has_flag(namer, caller, SCRIPT_ADDED);
	default:
		return role_is_work(role);
	}
}

static struct fate fate_among_native_frames(struct namer *namer, uint32_t location)
{
	const struct named_location *named = &namer->locations.items[location];

	if (named->script_flags & SCRIPT_ADDED)
		return (struct fate){ .is_hidden = true };
	if (named->tier == TIER_INTERPRETED)
		return (struct fate){ .stand_in = namer_interpreter(namer, named->function) };
	return (struct fate){ 0 };
}

struct fate decide_fate(struct namer *namer, const struct query *query, enum scene scene,
			uint32_t location, uint32_t caller)
{
	enum role role = role_at(namer, location);

	if (!query->inlines && has_flag(namer, location, SCRIPT_INLINED) &&
	    role_at(namer, caller) == ROLE_SCRIPT)
		return (struct fate){ .is_hidden = true };
	if (query->frames == MODE_NATIVE)
		return fate_among_native_frames(namer, location);
	return (struct fate){
		.label = begins_work(scene, role)
				 ? namer_work(namer, namer_function(namer, location))
				 : 0,
		.is_hidden = query->frames == MODE_MIXED && folds(namer, scene, role, caller),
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
