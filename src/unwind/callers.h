/*
 * Remembers, by return address, the frames that stacks have in common: where each one's code is,
 * and how to step over it. Most of a stack is made of such frames, so most steps need neither a map
 * nor a site. Only the commonest kind of rule is kept, and rule_apply() gives the same for it.
 */
#pragma once

#include "base/number.h"
#include "machine/map_set.h"
#include "unwind/sites.h"

enum {
	KNOWN_CALLERS = 2048
};

struct known_caller {
	uint64_t pc;
	uint64_t maps; /* the version of those in which `pc` is at `code`; 0 in an empty slot */
	struct code code;
	int32_t cfa_offset;
	int16_t return_offset, fp_offset; /* from the CFA; the second is 0 if it keeps its value */
	bool is_by_fp;                    /* else the CFA is found from the stack pointer */
};

/* All zeros is an empty one. */
struct known_callers {
	struct known_caller slots[KNOWN_CALLERS];
};

/* The registers that a known caller's step reads and sets. */
struct step_registers {
	uint64_t pc, sp, fp;
};

/* Keeps a site of a return address, if it is in a mapped file and has such a rule. It must be
 * final. */
void callers_remember(struct known_callers *callers, struct map_set *maps, uint64_t pc,
		      struct code code, const struct site *site);

static inline size_t callers_slot(uint64_t pc)
{
	return hash_mix(0, pc) % KNOWN_CALLERS;
}

/* `maps` is a version from map_set_version(). Returns NULL if that caller is not known. */
static inline const struct known_caller *callers_find(const struct known_callers *callers,
						      uint64_t maps, uint64_t pc)
{
	const struct known_caller *caller = &callers->slots[callers_slot(pc)];

	return caller->pc == pc && caller->maps == maps ? caller : NULL;
}

/* Returns false, and changes nothing, unless all of the frame is in the copy and above `sp`. */
static inline bool caller_step(const struct known_caller *caller, const struct stack_copy *copy,
			       struct step_registers *at)
{
	uint64_t cfa = (caller->is_by_fp ? at->fp : at->sp) + (uint64_t)(int64_t)caller->cfa_offset;
	uint64_t size = cfa - at->sp, end = cfa - copy->start;

	if (end > copy->size || size > end ||
	    size < (uint64_t)-MIN(caller->return_offset, caller->fp_offset))
		return false;
	memcpy(&at->pc, copy->bytes + end + caller->return_offset, sizeof at->pc);
	if (caller->fp_offset)
		memcpy(&at->fp, copy->bytes + end + caller->fp_offset, sizeof at->fp);
	at->sp = cfa;
	return true;
}

/* Returns false unless all three are known, and are those of a native 64-bit program. */
static inline bool step_registers_load(struct step_registers *at, const struct registers *registers,
				       const struct abi *abi)
{
	*at = (struct step_registers){ registers->values[abi->pc], registers->values[abi->sp],
				       registers->values[abi->fp] };
	return abi == arch.native && abi->word_size == sizeof(uint64_t) &&
	       register_is_known(registers, abi->sp) && register_is_known(registers, abi->fp);
}

/* For after a step, which leaves only these known. */
static inline void step_registers_store(struct step_registers at, struct registers *registers,
					const struct abi *abi)
{
	registers->known = 0;
	register_set(registers, abi->pc, at.pc);
	register_set(registers, abi->sp, at.sp);
	register_set(registers, abi->fp, at.fp);
}
