#include "unwind/rule.h"

#include <dwarf.h>

enum {
	STUB_OPS = 8
};

static bool make_slot(enum rule_base base, Dwarf_Word offset, struct rule_slot *slot)
{
	*slot = (struct rule_slot){ (int32_t)offset, base };
	return slot->offset == (int64_t)offset;
}

/* Reads "the stack or frame pointer plus a constant", as DW_OP_bregN or DW_OP_bregx. */
static bool read_register_plus_offset(const Dwarf_Op *op, const struct abi *abi,
				      struct rule_slot *slot)
{
	bool is_bregx = op->atom == DW_OP_bregx;
	Dwarf_Word number = is_bregx ? op->number : (Dwarf_Word)op->atom - DW_OP_breg0;

	return (number == abi->sp || number == abi->fp) &&
	       make_slot(number == abi->sp ? BASE_SP : BASE_FP, is_bregx ? op->number2 : op->number,
			 slot);
}

static bool is_literal(const Dwarf_Op *op)
{
	return op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
}

/*
 * One row covers all the stubs of a PLT, and each of them pushes a word on its way. So the row adds
 * `((pc & mask) >= pushed_at) << shift` to the CFA. Loading a file leaves those bits of pc alone.
 */
static bool add_stub_push(const Dwarf_Op ops[STUB_OPS], uint64_t pc, const struct abi *abi,
			  struct rule_slot *cfa)
{
	if (ops[0].atom != DW_OP_breg0 + abi->pc || ops[0].number || !is_literal(&ops[1]) ||
	    ops[2].atom != DW_OP_and || !is_literal(&ops[3]) || ops[4].atom != DW_OP_ge ||
	    !is_literal(&ops[5]) || ops[6].atom != DW_OP_shl || ops[7].atom != DW_OP_plus)
		return false;
	unsigned mask = ops[1].atom - DW_OP_lit0, pushed_at = ops[3].atom - DW_OP_lit0;
	int64_t pushed = (int64_t)((pc & mask) >= pushed_at) << (ops[5].atom - DW_OP_lit0);

	return make_slot(cfa->base, (Dwarf_Word)(cfa->offset + pushed), cfa);
}

static bool read_cfa(Dwarf_Frame *row, uint64_t pc, const struct abi *abi, struct rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(row, &ops, &count) != 0 || !count ||
	    !read_register_plus_offset(ops, abi, &rule->cfa))
		return false;
	if (count == 1 + STUB_OPS)
		return add_stub_push(ops + 1, pc, abi, &rule->cfa);
	if (count == 3 && ops[2].atom == DW_OP_plus_uconst && ops[2].number <= UINT8_MAX &&
	    !rule->interrupts) {
		rule->cfa_addend = (uint8_t)ops[2].number;
		count--;
	}
	rule->cfa_stored = count == 2 && ops[1].atom == DW_OP_deref;
	return count == 1 || rule->cfa_stored;
}

static bool read_register(Dwarf_Frame *row, int number, const struct abi *abi,
			  struct rule_slot *slot)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(row, number, room, &ops, &count) != 0)
		return false;
	if (!count)
		return make_slot(ops ? BASE_LOST : BASE_SAME, 0, slot);
	if (ops[0].atom == DW_OP_call_frame_cfa) {
		if (count == 1)
			return make_slot(BASE_CFA, 0, slot);
		if (count == 2 && ops[1].atom == DW_OP_plus_uconst)
			return make_slot(BASE_CFA, ops[1].number, slot);
		ops++;
		count--;
	}
	return count == 1 && read_register_plus_offset(ops, abi, slot);
}

static bool rebase(struct rule_slot *slot, struct rule_slot cfa)
{
	return slot->base != BASE_CFA ||
	       make_slot(cfa.base, (Dwarf_Word)((int64_t)cfa.offset + slot->offset), slot);
}

/* A rule's CFA is the caller's stack pointer. A signal frame's row may store that elsewhere. */
static bool read_sp(Dwarf_Frame *row, const struct abi *abi, struct rule *rule)
{
	Dwarf_Op room[3], *ops;
	struct rule_slot stored, cfa = rule->cfa;
	size_t count;

	if (dwarf_frame_register(row, abi->sp, room, &ops, &count) != 0)
		return false;
	if (!count ||
	    (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_stack_value))
		return true;
	if (!rule->interrupts || !read_register(row, abi->sp, abi, &stored))
		return false;
	if (rule->cfa_stored)
		return stored.base == cfa.base && stored.offset == cfa.offset;
	rule->cfa = stored;
	rule->cfa_stored = true;
	return rebase(&rule->cfa, cfa) && rebase(&rule->return_address, cfa) &&
	       rebase(&rule->fp, cfa);
}

static bool is_linked(const struct rule *rule, const struct abi *abi)
{
	/*
	 * With a link register, a row seldom uses the frame pointer. A frame counts as linked if it
	 * has saved the frame pointer and the return address side by side.
	 */
	if (abi->lr)
		return rule->fp.base == BASE_CFA && rule->return_address.base == BASE_CFA &&
		       rule->return_address.offset == rule->fp.offset + abi->word_size;
	if (rule->cfa.base != BASE_FP)
		return false;
	if (rule->cfa_stored)
		return rule->fp.base == BASE_FP && !rule->fp.offset;
	return rule->cfa.offset == 2 * abi->word_size && rule->fp.offset == -rule->cfa.offset;
}

struct rule rule_from_row(Dwarf_Frame *row, uint64_t pc, const struct abi *abi)
{
	struct rule rule = { .kind = RULE_COMPLEX };
	int column = dwarf_frame_info(row, NULL, NULL, &rule.interrupts);

	if (column < 0)
		return (struct rule){ .kind = RULE_NONE };
	if (!read_register(row, column, abi, &rule.return_address) ||
	    (rule.return_address.base == BASE_SAME && !(abi->lr && column == abi->lr)))
		return rule;
	if (rule.return_address.base == BASE_LOST)
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (!read_cfa(row, pc, abi, &rule) || !read_register(row, abi->fp, abi, &rule.fp) ||
	    !read_sp(row, abi, &rule))
		return rule;
	rule.kind = rule.cfa_stored && rule.cfa.base == BASE_SP && rule.cfa.offset < 0
			    ? RULE_RED_ZONE
			    : RULE_SIMPLE;
	rule.linked = is_linked(&rule, abi);
	return rule;
}

struct rule rule_for_size(uint32_t size, const struct abi *abi)
{
	enum rule_kind kind = size < INT32_MAX / 2 ? RULE_SIMPLE : RULE_NONE;

	if (abi->lr)
		return (struct rule){ .kind = kind,
				      .cfa = { (int32_t)size, BASE_SP },
				      .return_address.base = size ? BASE_SP : BASE_SAME };
	return (struct rule){
		.kind = kind,
		.cfa = { (int32_t)(size + abi->word_size), BASE_SP },
		.return_address = { -abi->word_size, BASE_CFA },
	};
}

struct rule rule_for_phase(enum frame_phase phase, const struct abi *abi)
{
	struct rule rule =
		rule_for_size(phase == FRAME_ABSENT || abi->lr ? 0 : abi->word_size, abi);

	rule.inferred = true;
	rule.loses_sp = abi->lr && phase != FRAME_ABSENT;
	if (phase == FRAME_UNKNOWN)
		rule.kind = RULE_NONE;
	if (phase == FRAME_LINKED) {
		rule.linked = true;
		rule.cfa = (struct rule_slot){ 2 * abi->word_size, BASE_FP };
		rule.return_address = (struct rule_slot){ -abi->word_size, BASE_CFA };
		rule.fp = (struct rule_slot){ -rule.cfa.offset, BASE_CFA };
	}
	return rule;
}

struct rule rule_for_signal(const struct abi *abi)
{
	return (struct rule){
		.kind = abi->signal_context.pc ? RULE_SIMPLE : RULE_NONE,
		.cfa = { abi->signal_context.sp, BASE_SP },
		.cfa_stored = true,
		.return_address = { abi->signal_context.pc, BASE_SP },
		.fp = { abi->signal_context.fp, BASE_SP },
		.interrupts = true,
	};
}

static uint64_t address_of(struct rule_slot slot, const uint64_t *bases)
{
	return bases[slot.base] + (uint64_t)(int64_t)slot.offset;
}

static enum step find_cfa(const struct rule *rule, const struct abi *abi,
			  const struct stack_copy *stack, const struct registers *registers,
			  uint64_t *bases)
{
	uint64_t sp = bases[BASE_SP], fp = bases[BASE_FP], *cfa = &bases[BASE_CFA];
	bool lacks_sp = rule->cfa.base == BASE_SP && !register_is_known(registers, abi->sp);

	if (!register_is_known(registers, abi->fp) &&
	    (rule->cfa.base == BASE_FP || rule->return_address.base == BASE_FP ||
	     rule->fp.base == BASE_FP || lacks_sp))
		return STEP_NEEDS_REGISTER;
	if ((lacks_sp && !rule->linked) ||
	    ((rule->inferred || lacks_sp) && rule->linked && (fp < sp || fp % abi->word_size)))
		return STEP_FAILED;
	/* In a linked frame, the frame pointer points to the saved frame pointer of the caller. */
	*cfa = lacks_sp ? fp - (uint64_t)(int64_t)rule->fp.offset : address_of(rule->cfa, bases);
	if (!rule->cfa_stored)
		return STEP_TAKEN;
	if (!stack_read(stack, *cfa, abi->word_size, cfa))
		return address_of(rule->cfa, bases) < sp ? STEP_FAILED : STEP_BEYOND_COPY;
	*cfa += rule->cfa_addend;
	return STEP_TAKEN;
}

enum step rule_apply(const struct rule *rule, const struct abi *abi, const struct stack_copy *stack,
		     struct registers *registers)
{
	uint64_t sp = registers->values[abi->sp], fp = registers->values[abi->fp];
	uint64_t pc = registers->values[abi->lr], lr;
	uint64_t bases[] = { [BASE_CFA] = 0, [BASE_SP] = sp, [BASE_FP] = fp };
	bool fp_known = register_is_known(registers, abi->fp);
	enum step found = find_cfa(rule, abi, stack, registers, bases);

	if (found != STEP_TAKEN)
		return found;
	if (rule->return_address.base == BASE_SAME && !register_is_known(registers, abi->lr))
		return STEP_FAILED;
	if (rule->return_address.base != BASE_SAME &&
	    !stack_read(stack, address_of(rule->return_address, bases), abi->word_size, &pc))
		return bases[BASE_CFA] <= sp ? STEP_FAILED : STEP_BEYOND_COPY;
	/* In an epilogue, a row still names the slot that the register was popped from. */
	if (rule->fp.base >= BASE_CFA && address_of(rule->fp, bases) >= sp)
		fp_known = stack_read(stack, address_of(rule->fp, bases), abi->word_size, &fp);

	registers->values[abi->sp] = bases[BASE_CFA];
	registers->known = (uint64_t)!rule->loses_sp << abi->sp;
	register_set(registers, abi->pc, pc);
	if (fp_known && rule->fp.base != BASE_LOST)
		register_set(registers, abi->fp, fp);
	if (abi->lr && rule->interrupts && rule->cfa_stored &&
	    stack_read(stack, sp + abi->signal_context.lr, abi->word_size, &lr))
		register_set(registers, abi->lr, lr);
	return STEP_TAKEN;
}
