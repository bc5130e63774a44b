#include "unwind/script_loop.h"

enum {
	LARGEST_LOOP = MIB,
	MOST_KNOWN_LOOPS = 64,
};

/* The first other function that one jumps to: either to its start, or into the middle of it. */
static struct extent find_jump_out(struct instructions *code, struct extent function, bool to_start)
{
	struct effect effect;

	for (uint64_t at = function.start;
	     function.size < LARGEST_LOOP && extent_holds(function, at) &&
	     instruction_at(code, at, &effect);
	     at += effect.size) {
		uint64_t target = at + (uint64_t)effect.distance;

		if (extent_holds(function, target) ||
		    (effect.goes != GOES_TO_TARGET && (to_start || effect.goes != GOES_EITHER_WAY)))
			continue;
		struct extent other = function_around((struct code){ code->dso, target });

		if (other.size && (other.start == target) == to_start)
			return other;
	}
	return (struct extent){ 0 };
}

struct loop_code script_loop_find(struct walk *walk, struct script_loop loop)
{
	struct unwinder *unwinder = walk->unwinder;
	struct code entry = walk_resolve(walk, loop.address);

	vec_foreach(known, &unwinder->loops)
		if (known->file == dso_id(entry.dso))
			return (struct loop_code){ entry.dso, known->main, known->cold };
	struct instructions code = { &unwinder->sites.code, entry.dso };
	struct loop_code found = { entry.dso, function_around(entry) };

	if (loop.is_jumped_to)
		found.main = find_jump_out(&code, found.main, true);
	found.cold = find_jump_out(&code, found.main, false);
	if (unwinder->loops.count == MOST_KNOWN_LOOPS)
		vec_remove(&unwinder->loops, 0, 1);
	if (found.main.size)
		vec_push(&unwinder->loops, { dso_id(entry.dso), found.main, found.cold });
	return found;
}
