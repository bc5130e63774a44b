#include "unwind/instructions.h"

enum {
	DISPATCH_LENGTH = 24, /* instructions in which a function picks its variant for this CPU */
	SEARCHED_FOR_CALL = 16 * KIB,
};

bool instruction_at(struct instructions *code, uint64_t offset, struct effect *effect)
{
	uint64_t start = offset - offset % INSTRUCTION_WINDOW;

	if (!arch.decode_effect)
		return false;
	if (!code->has_window || code->window_start != start) {
		code->window_start = start;
		code->has_window = code_cache_read(code->cache, (struct code){ code->dso, start },
						   code->window, sizeof code->window);
	}
	return code->has_window && arch.decode_effect(code->window + (offset - start), effect);
}

struct extent function_around(struct code code)
{
	const struct dso_tables *tables = dso_tables(code.dso);
	struct frame_section section;
	struct go_function go;
	uint64_t address;

	if (elf_layout_address(&tables->layout, code.offset, &address)) {
		const struct frame_entry *entry =
			tables->cfi ? cfi_entry(tables->cfi, address, &section) : NULL;

		if (tables->go && go_table_find(tables->go, address, &go))
			return (struct extent){ code.offset - (address - go.start), go.size };
		if (entry)
			return (struct extent){ code.offset - (address - entry->start),
						entry->size };
	}
	struct code_name symbol = dso_name_at(code.dso, code.offset);

	if (symbol.naming != NAME_FOUND && symbol.naming != NAME_EXTENT_ONLY)
		return (struct extent){ 0 };
	return (struct extent){ code.offset - symbol.distance, symbol.size };
}

enum lead call_leads_to(struct instructions *code, uint64_t target, struct extent function)
{
	uint64_t at = target;
	struct effect effect;

	if (extent_holds(function, target))
		return LEADS_THERE;
	for (size_t i = 0; i < DISPATCH_LENGTH && instruction_at(code, at, &effect); i++) {
		uint64_t next = at + (uint64_t)effect.distance;

		if (effect.goes == GOES_THROUGH_GOT || effect.goes == GOES_ANYWHERE)
			return LEADS_ANYWHERE;
		if (effect.goes != GOES_ON && effect.goes != GOES_EITHER_WAY &&
		    effect.goes != GOES_TO_TARGET)
			break;
		if (effect.distance && extent_holds(function, next))
			return LEADS_THERE;
		at = effect.goes == GOES_TO_TARGET ? next : at + effect.size;
	}
	return LEADS_ELSEWHERE;
}

uint64_t find_call(struct instructions *code, uint64_t entry, uint64_t callee)
{
	struct extent function = function_around((struct code){ code->dso, entry });
	struct effect effect;
	uint64_t found = 0;

	if (function.start != entry || function.size > SEARCHED_FOR_CALL)
		return 0;
	for (uint64_t at = entry; extent_holds(function, at) && instruction_at(code, at, &effect);
	     at += effect.size)
		if (effect.goes == GOES_TO_CALLEE && at + (uint64_t)effect.distance == callee)
			found = found ? entry : at + effect.size - 1;
	return found;
}
