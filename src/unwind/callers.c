#include "unwind/callers.h"

/* Whether it names a whole word of the frame, which ends at the CFA. */
static bool is_in_frame(struct rule_slot slot)
{
	return slot.base == BASE_CFA && slot.offset <= -(int32_t)sizeof(uint64_t) &&
	       slot.offset >= INT16_MIN;
}

static bool is_common(const struct rule *rule)
{
	return rule->kind == RULE_SIMPLE && rule->cfa.base >= BASE_SP && !rule->cfa_stored &&
	       !rule->interrupts && !rule->loses_sp && !rule->inferred &&
	       is_in_frame(rule->return_address) &&
	       (rule->fp.base == BASE_SAME || is_in_frame(rule->fp));
}

void callers_remember(struct known_callers *callers, struct map_set *maps, uint64_t pc,
		      struct code code, const struct site *site)
{
	const struct rule *rule = &site->rule;

	if (!site_is_return(&site->key) || site->arrival >= ARRIVAL_SIGNAL_RETURN ||
	    !is_common(rule))
		return;
	const struct map *map = map_set_find(maps, pc - 1);

	/* Generated code is in no map's file, and what is at its address changes with time. */
	if (!map || map->replaced || map->dso != code.dso)
		return;
	callers->slots[callers_slot(pc)] = (struct known_caller){
		pc,
		map_set_version(maps),
		code,
		rule->cfa.offset,
		(int16_t)rule->return_address.offset,
		(int16_t)(rule->fp.base == BASE_SAME ? 0 : rule->fp.offset),
		rule->cfa.base == BASE_FP,
	};
}
