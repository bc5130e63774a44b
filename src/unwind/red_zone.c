#include "unwind/red_zone.h"

enum {
	SEARCHED = 4 * KIB
};

static bool leads_to_caller(const struct walk *walk, const struct frame *frame,
			    const struct rule *rule, uint64_t stored)
{
	uint64_t slot = stored + rule->cfa_addend + (uint64_t)(int64_t)rule->return_address.offset;
	uint64_t return_address;

	if (!stack_read(&walk->copy, slot, walk->abi->word_size, &return_address))
		return false;
	struct code caller = walk_resolve(walk, plain_address(return_address) - 1);
	struct sites *sites = &walk->unwinder->sites;

	return caller.dso == frame->code.dso &&
	       sites_call_leads_to(sites, caller, frame->code, walk->abi) == LEADS_THERE;
}

void red_zone_mend_rule(const struct walk *walk, const struct frame *frame, struct rule *rule)
{
	uint64_t sp = walk->registers.values[walk->abi->sp], stored, found = 0;
	int32_t word = walk->abi->word_size, place = 0;

	if (!register_is_known(&walk->registers, walk->abi->sp) ||
	    rule->return_address.base != BASE_CFA)
		return;
	for (int32_t offset = 0; offset < SEARCHED; offset += word) {
		uint64_t at = sp + (uint64_t)offset;

		if (!stack_read(&walk->copy, at, walk->abi->word_size, &stored))
			break;
		if (stored <= at || stored == found || !leads_to_caller(walk, frame, rule, stored))
			continue;
		if (found)
			return;
		found = stored;
		place = offset;
	}
	if (!found)
		return;
	rule->cfa.offset = place;
	rule->kind = RULE_SIMPLE;
	rule->inferred = true;
}
