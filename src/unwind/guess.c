#include "unwind/guess.h"

#include "runtime/generated.h"

enum {
	MAX_GUESSED_DISTANCE = 16 * KIB,
	SLOTS_SEARCHED = 32,
};

/* The phase of a frame whose function is taken to start where the call at `site` went. */
static enum frame_phase phase_by_call(const struct walk *walk, const struct frame *frame,
				      const struct site *site, uint64_t return_address,
				      size_t *links)
{
	uint64_t distance = frame->pc - frame->is_return -
			    (return_address + (uint64_t)(int64_t)site->call_distance);

	*links = SIZE_MAX;
	if (site->arrival != ARRIVAL_DIRECT_CALL || distance > MAX_GUESSED_DISTANCE ||
	    distance > frame->code.offset)
		return FRAME_UNKNOWN;
	return sites_read_phase(&walk->unwinder->sites, frame->code, distance, links);
}

/* On a CPU with a link register, only that reveals a function that has not linked a frame. */
static struct rule guess_by_link(const struct walk *walk, struct frame *frame)
{
	const struct abi *abi = walk->abi;
	uint64_t lr = plain_address(walk->registers.values[abi->lr]), saved = 0;
	struct code caller = walk_resolve(walk, lr - 1);
	size_t links;

	stack_read(&walk->copy, walk->registers.values[abi->fp] + abi->word_size, abi->word_size,
		   &saved);
	if (!frame->is_return && plain_address(saved) != lr && walk_is_mapped(walk, caller)) {
		const struct site *site = sites_find(&walk->unwinder->sites, caller, true, abi);
		enum frame_phase phase = phase_by_call(walk, frame, site, lr, &links);

		if (!links || site->arrival != ARRIVAL_DIRECT_CALL)
			return rule_for_phase(phase, abi);
	}
	frame->guessed = true;
	return rule_for_phase(FRAME_LINKED, abi);
}

/*
 * A function that has not linked a frame would make the chain of frame pointers skip its caller.
 * The sign of one is a return address below the frame pointer, whose call leads to this code
 * without passing an instruction that links a frame.
 */
struct rule guess_rule(const struct walk *walk, struct frame *frame)
{
	const struct abi *abi = walk->abi;
	uint64_t at = walk->registers.values[abi->sp], fp = walk->registers.values[abi->fp],
		 address;

	/* Only on x86-64 does a runtime leave a caller unlinked, with its frame aligned for calls.
	 */
	bool may_be_unlinked_caller =
		frame->is_return && !abi->lr && generated_omits_links(frame->code.dso);

	if (may_be_unlinked_caller && walk->on_chain)
		return rule_for_phase(FRAME_UNKNOWN, abi);
	if (abi->lr && !walk->on_chain)
		return guess_by_link(walk, frame);
	for (size_t slot = 0; !walk->on_chain && slot < SLOTS_SEARCHED && at != fp;
	     slot++, at += abi->word_size) {
		size_t links;

		if (!stack_read(&walk->copy, at, abi->word_size, &address))
			break;
		struct code caller = walk_resolve(walk, address - 1);

		if (!walk_is_mapped(walk, caller))
			continue;
		const struct site *site = sites_find(&walk->unwinder->sites, caller, true, abi);
		enum frame_phase phase = phase_by_call(walk, frame, site, address, &links);

		if (!frame->is_return &&
		    ((slot == 0 && phase == FRAME_ABSENT) || (slot == 1 && phase == FRAME_PUSHED)))
			return rule_for_phase(phase, abi);
		/* The targets of calls in generated code are not known. */
		bool may_lead_here = dso_code_kind(caller.dso) == CODE_JIT ||
				     (!slot && site->arrival == ARRIVAL_INDIRECT_CALL);

		bool may_end_frame = !frame->is_return || (may_be_unlinked_caller && slot % 2);

		if (!links || (may_end_frame && may_lead_here))
			return rule_for_phase(FRAME_UNKNOWN, abi);
	}
	frame->guessed = true;
	return rule_for_phase(FRAME_LINKED, abi);
}

/*
 * A direct call must lead to the function that holds the guessed frame, and to no other. On the
 * chain there was no stack to search, so a file's code needs such a call.
 */
bool guess_is_confirmed(const struct walk *walk, const struct frame *callee,
			const struct frame *caller, const struct site *site)
{
	size_t links;

	if (site->arrival != ARRIVAL_DIRECT_CALL || caller->code.dso != callee->code.dso)
		return !walk->on_chain || dso_code_kind(callee->code.dso) == CODE_JIT;
	enum frame_phase phase = phase_by_call(walk, callee, site, caller->pc, &links);

	return links == 1 && (callee->is_return || phase == FRAME_LINKED);
}
