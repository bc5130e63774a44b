/* What x86-64 instructions do to the registers and the stack, by Zydis. */
#include "arch/arch.h"

#include <Zydis/Zydis.h>

/* By their DWARF numbers. */
enum {
	BP = 6,
	SP = 7,
	PC = 16,
	WORD = 8,
};

/* NO_REGISTER for any but a general one of 64 bits. */
static uint8_t number_of(ZydisRegister name)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, SP, BP, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15
		       ? numbers[name - ZYDIS_REGISTER_RAX]
		       : NO_REGISTER;
}

static uint8_t register_in(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value)
							    : NO_REGISTER;
}

/* The base of an address that is one register plus a constant, or NO_REGISTER. */
static uint8_t base_in(const ZydisDecodedOperand *operand)
{
	bool is_plain = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !operand->mem.index &&
			operand->mem.segment != ZYDIS_REGISTER_FS &&
			operand->mem.segment != ZYDIS_REGISTER_GS;

	return is_plain ? number_of(operand->mem.base) : NO_REGISTER;
}

/* Adds the move, unless one of its registers is of another kind. */
static bool try_add(struct effect *effect, struct move move)
{
	bool is_followed = move.subject != NO_REGISTER && move.base != NO_REGISTER;

	if (is_followed)
		effect_add(effect, move);
	return is_followed;
}

static void add_pop(struct effect *effect, uint8_t subject)
{
	try_add(effect, (struct move){ MOVE_LOAD, subject, SP });
	effect_add(effect, (struct move){ MOVE_SET, SP, SP, WORD });
}

/* Returns false for an instruction that moves cannot describe. */
static bool decode_moves(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *to,
			 const ZydisDecodedOperand *from, struct effect *effect)
{
	if (decoded->operand_width != 64)
		return false;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		effect_add(effect, (struct move){ MOVE_STORE, register_in(to), SP, -WORD });
		return try_add(effect, (struct move){ MOVE_SET, SP, SP, -WORD });
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		add_pop(effect, decoded->operand_count_visible ? register_in(to) : NO_REGISTER);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		effect_add(effect, (struct move){ MOVE_SET, SP, BP });
		add_pop(effect, BP);
		return true;
	case ZYDIS_MNEMONIC_LEA:
		return try_add(effect, (struct move){ MOVE_SET, register_in(to), base_in(from),
						      (int32_t)from->mem.disp.value });
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		return from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		       try_add(effect,
			       (struct move){ MOVE_SET, register_in(to), register_in(to),
					      (int32_t)(decoded->mnemonic == ZYDIS_MNEMONIC_ADD
								? from->imm.value.s
								: -from->imm.value.s) });
	case ZYDIS_MNEMONIC_MOV:
		return try_add(effect,
			       (struct move){ MOVE_SET, register_in(to), register_in(from) }) ||
		       try_add(effect, (struct move){ MOVE_LOAD, register_in(to), base_in(from),
						      (int32_t)from->mem.disp.value }) ||
		       try_add(effect, (struct move){ MOVE_STORE, register_in(from), base_in(to),
						      (int32_t)to->mem.disp.value });
	default:
		return false;
	}
}

/* Returns false for an instruction after which the next one runs. */
static bool decode_flow(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *target,
			struct effect *effect)
{
	bool is_direct = target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && target->imm.is_relative;
	bool is_in_got =
		target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.base == ZYDIS_REGISTER_RIP;

	if (is_direct)
		effect->distance = decoded->length + target->imm.value.s;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		effect->goes = GOES_TO_CALLEE;
		return true;
	case ZYDIS_MNEMONIC_RET:
		effect->goes = GOES_TO_CALLER;
		add_pop(effect, PC);
		return true;
	case ZYDIS_MNEMONIC_JMP:
		effect->goes = GOES_TO_TARGET;
		if (!is_direct) {
			effect->goes = is_in_got ? GOES_THROUGH_GOT : GOES_ANYWHERE;
			add_pop(effect, PC);
		}
		return true;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		effect->goes = GOES_NOWHERE;
		return true;
	default:
		effect->goes = is_direct ? GOES_EITHER_WAY : GOES_ON;
		return is_direct;
	}
}

bool arch_decode_effect(const uint8_t code[LONGEST_INSTRUCTION], struct effect *effect)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, LONGEST_INSTRUCTION, &decoded,
						 operands)))
		return false;
	*effect = (struct effect){ .size = decoded.length };
	if (decode_flow(&decoded, &operands[0], effect) ||
	    decode_moves(&decoded, &operands[0], &operands[1], effect))
		return true;
	for (size_t i = 0; i < decoded.operand_count; i++) {
		if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		uint8_t number = number_of(ZydisRegisterGetLargestEnclosing(
			ZYDIS_MACHINE_MODE_LONG_64, operands[i].reg.value));

		if (number != NO_REGISTER)
			effect->clobbered |= UINT64_C(1) << number;
	}
	return true;
}
