#include "unwind/skid.h"

#include "base/number.h"
#include "unwind/walk.h"

enum {
	MOST_INSTRUCTIONS = 48, /* after the sampled one, over all branches */
	MOST_CALLS = 2,         /* that have been entered since */
	MOST_BYTES = 256,       /* from the sampled instruction, or from a return */
	CONVINCING_DEPTH = 3,
};

static bool is_in(struct code code, struct code other, struct extent function)
{
	return code.dso == other.dso && extent_holds(function, code.offset);
}

/* Which of the first frames is in the function of `leaf`; or the stack's depth. */
static size_t find_function(const struct stack *stack, struct code leaf)
{
	dso_await_symbols(leaf.dso);
	struct extent function = function_around(leaf);

	if (!function.size && !function_around(stack->frames[0]).size)
		return is_in(stack->frames[0], leaf,
			     (struct extent){ leaf.offset - MOST_BYTES, 2 * (uint64_t)MOST_BYTES })
			       ? 0
			       : stack->count;
	for (size_t i = 0; i < MIN(stack->count, MOST_CALLS + 1); i++)
		if (is_in(stack->frames[i], leaf, function))
			return i;
	return stack->count;
}

static bool changes_frame(const struct effect *effect)
{
	const struct abi *abi = arch.native;
	uint64_t changed = effect->clobbered;

	for (size_t i = 0; i < effect->move_count; i++)
		if (effect->moves[i].kind != MOVE_STORE)
			changed |= UINT64_C(1) << effect->moves[i].subject;
	return effect->goes == GOES_TO_CALLEE || ((changed >> abi->sp | changed >> abi->fp) & 1);
}

static bool is_convincing(const struct walk *walk, enum stack_end end, struct code leaf)
{
	const struct stack *stack = &walk->unwinder->stack;
	size_t own = stack->count ? find_function(stack, leaf) : 0;

	if (own + 1 >= stack->count ||
	    (end != STACK_WHOLE && own + CONVINCING_DEPTH > stack->count))
		return false;
	return sites_call_leads_to(&walk->unwinder->sites, stack->frames[own + 1], leaf,
				   walk->abi) != LEADS_ELSEWHERE;
}

/* Tries the instructions that can follow the sampled one, the nearest first. */
static bool walk_from_later_pc(struct walk *walk, enum stack_end *end)
{
	struct code leaf = walk_resolve(walk, walk->record->sample.ip);
	struct instructions code = { &walk->unwinder->sites.code, leaf.dso };
	struct {
		uint64_t offset;
		bool has_new_frame;
	} queue[MOST_INSTRUCTIONS + 1] = { { leaf.offset } };
	struct effect effect;

	for (size_t next = 0, count = 1; next < count; next++) {
		uint64_t at = queue[next].offset;

		if (queue[next].has_new_frame) {
			walk->skid = at - leaf.offset;
			*end = walk_stack(walk);
			if (is_convincing(walk, *end, leaf))
				return true;
		}
		if (count >= MOST_INSTRUCTIONS || !instruction_at(&code, at, &effect))
			continue;
		if (effect.goes == GOES_ON || effect.goes == GOES_EITHER_WAY) {
			queue[count].offset = at + effect.size;
			queue[count++].has_new_frame = changes_frame(&effect);
		}
		if (effect.distance) {
			queue[count].offset = at + (uint64_t)effect.distance;
			queue[count++].has_new_frame = changes_frame(&effect);
		}
	}
	return false;
}

/*
 * A caller that called some other function is usual, after a tail call. But if it is the leaf's own
 * function, a call has been made since; and if the other one calls the leaf's, that has returned.
 */
static bool has_doubtful_caller(const struct walk *walk)
{
	struct sites *sites = &walk->unwinder->sites;
	struct code leaf = walk->unwinder->stack.frames[0],
		    caller = walk->unwinder->stack.frames[1];
	struct instructions code = { &sites->code, leaf.dso };

	if (caller.dso != leaf.dso ||
	    sites_call_leads_to(sites, caller, leaf, walk->abi) != LEADS_ELSEWHERE)
		return false;
	struct extent function = function_around(leaf);
	uint64_t target = site_call_target(sites_find(sites, caller, true, walk->abi));

	return extent_holds(function, caller.offset) ||
	       (function.size && find_call(&code, target, function.start));
}

enum stack_end skid_walk_stack(struct walk *walk)
{
	struct stack *stack = &walk->unwinder->stack;
	enum stack_end end = walk_stack(walk), later_end;

	if (stack->kernel_frames || !stack->count || walk->abi != arch.native ||
	    stack->addresses[0] != walk->record->sample.ip)
		return end;
	bool has_caller = stack->count > 1;

	if (has_caller ? !has_doubtful_caller(walk) : end == STACK_WHOLE || end == STACK_TOO_DEEP)
		return end;
	if (walk_from_later_pc(walk, &later_end))
		return later_end;
	stack->count = 0;
	return has_caller ? STACK_BAD_FRAME : end;
}

/* If the function of `leaf` has just returned to the first frame, moves that back to its call. */
static bool undo_return(struct walk *walk, struct code leaf)
{
	struct stack *stack = &walk->unwinder->stack;
	struct code *frame = &stack->frames[0];
	struct extent function = function_around(*frame);

	if (stack->kernel_frames || !walk->abi || frame->dso != leaf.dso ||
	    stack->count == walk->unwinder->settings.max_depth)
		return false;
	for (uint64_t back = 1; back <= MOST_BYTES && extent_holds(function, frame->offset - back);
	     back++) {
		if (sites_call_leads_to(&walk->unwinder->sites,
					(struct code){ leaf.dso, frame->offset - back }, leaf,
					walk->abi) == LEADS_THERE) {
			frame->offset -= back;
			stack->addresses[0] -= back;
			return true;
		}
	}
	return false;
}

/* Moves the frames from `from` on, so that they follow the leaf. */
static void keep_callers(struct stack *stack, size_t from)
{
	size_t count = stack->count - from;

	memmove(stack->frames + 1, stack->frames + from, count * sizeof *stack->frames);
	memmove(stack->addresses + 1, stack->addresses + from, count * sizeof *stack->addresses);
	stack->count = 1 + count;
	if (stack->kernel_frames)
		stack->kernel_frames = 1 + subtract_or_zero(stack->kernel_frames, from);
}

void skid_restore_leaf(struct walk *walk)
{
	struct stack *stack = &walk->unwinder->stack;
	uint64_t ip = walk->record->sample.ip;

	if (!stack->count || stack->addresses[0] == ip)
		return;
	struct code leaf = resolve_sample(walk->unwinder->machine, walk->thread, walk->record);
	size_t own = find_function(stack, leaf);

	if (own < stack->count) {
		keep_callers(stack, own + 1);
	} else if (undo_return(walk, leaf)) {
		keep_callers(stack, 0);
	} else {
		keep_callers(stack, stack->count);
		stack->end = STACK_BAD_FRAME;
	}
	stack->frames[0] = leaf;
	stack->addresses[0] = ip;
}
