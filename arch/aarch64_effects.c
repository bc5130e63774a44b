/* What arm64 instructions do to the registers and the stack. Their encoding needs no library. */
#include "arch/arch.h"

#include <string.h>

enum {
	LR = 30,
	SP = 31, /* in most instructions, this number means zero instead */
	PC = 32,
	INSTRUCTION = 4,
	WORD = 8,
};

static uint8_t register_at(uint32_t instruction, unsigned shift)
{
	return instruction >> shift & 31;
}

static int32_t signed_field(uint32_t instruction, unsigned shift, unsigned bits)
{
	int32_t sign = 1 << (bits - 1);

	return ((int32_t)(instruction >> shift & (2U * (uint32_t)sign - 1)) ^ sign) - sign;
}

static void clobber(struct effect *effect, uint8_t number)
{
	effect->clobbered |= (uint64_t)(number != SP) << number;
}

static void decode_flow(uint32_t instruction, struct effect *effect)
{
	if ((instruction & 0x7c000000) == 0x14000000) { /* b, bl */
		effect->goes = instruction >> 31 ? GOES_TO_CALLEE : GOES_TO_TARGET;
		effect->distance = (int64_t)signed_field(instruction, 0, 26) * INSTRUCTION;
	} else if ((instruction & 0xff000000) == 0x54000000 ||
		   (instruction & 0x7c000000) == 0x34000000) { /* b.cond, cbz, tbz */
		effect->goes = GOES_EITHER_WAY;
		effect->distance =
			(int64_t)signed_field(instruction, 5, instruction >> 25 & 1 ? 14 : 19) *
			INSTRUCTION;
	} else if ((instruction & 0xfefff000) == 0xd63f0000) { /* blr */
		effect->goes = GOES_TO_CALLEE;
	} else if ((instruction & 0xfffff000) == 0xd65f0000) { /* ret, which may authenticate */
		effect->goes = GOES_TO_CALLER;
		effect_add(
			effect,
			(struct move){ MOVE_SET, PC,
				       instruction >> 11 & 1 ? LR : register_at(instruction, 5) });
	} else if ((instruction & 0xfefff000) == 0xd61f0000) { /* br; a PLT stub's is through x17 */
		effect->goes = register_at(instruction, 5) == 17 ? GOES_THROUGH_GOT : GOES_ANYWHERE;
		effect_add(effect, (struct move){ MOVE_SET, PC, LR });
	} else if ((instruction & 0xffe0001f) == 0xd4200000) { /* brk */
		effect->goes = GOES_NOWHERE;
	} else if ((instruction & 0xfff00000) == 0xd5300000) { /* mrs */
		clobber(effect, register_at(instruction, 0));
	}
}

/* A load or a store of one or two registers at a constant offset. */
struct transfer {
	size_t count;
	int32_t offset;
	bool is_load, is_of_words;
	bool moves_base, is_post_indexed;
};

static void add_transfer(uint32_t instruction, struct transfer transfer, struct effect *effect)
{
	const uint8_t subjects[] = { register_at(instruction, 0), register_at(instruction, 10) };
	uint8_t base = register_at(instruction, 5);
	bool is_vector = instruction >> 26 & 1;

	for (size_t i = 0; i < transfer.count && !is_vector; i++) {
		int32_t offset =
			(transfer.is_post_indexed ? 0 : transfer.offset) + (int32_t)i * WORD;

		if (transfer.is_of_words && subjects[i] != SP)
			effect_add(effect, (struct move){ transfer.is_load ? MOVE_LOAD : MOVE_STORE,
							  subjects[i], base, offset });
		else if (transfer.is_load)
			clobber(effect, subjects[i]);
	}
	if (transfer.moves_base)
		effect_add(effect, (struct move){ MOVE_SET, base, base, transfer.offset });
}

static void decode_transfer(uint32_t instruction, struct effect *effect)
{
	unsigned size = instruction >> 30;
	bool is_vector = instruction >> 26 & 1;
	struct transfer transfer = { 1, .is_load = instruction >> 22 & 3,
				     .is_of_words = size == 3 };

	if ((instruction & 0x3a000000) == 0x28000000) { /* ldp, stp */
		int32_t scale = 4 << (is_vector ? size : size / 2);

		transfer = (struct transfer){ 2,
					      signed_field(instruction, 15, 7) * scale,
					      .is_load = instruction >> 22 & 1,
					      .is_of_words = size == 2,
					      .moves_base = instruction >> 23 & 1,
					      .is_post_indexed = (instruction >> 23 & 3) == 1 };
	} else if ((instruction & 0x3b000000) == 0x39000000) { /* with an unsigned offset */
		transfer.offset = (int32_t)(instruction >> 10 & 0xfff) * WORD;
	} else if ((instruction & 0x3b200000) == 0x38000000) { /* with a signed one */
		transfer.offset = signed_field(instruction, 12, 9);
		transfer.moves_base = instruction >> 10 & 1;
		transfer.is_post_indexed = (instruction >> 10 & 3) == 1;
	} else {
		transfer.is_of_words = false;
	}
	add_transfer(instruction, transfer, effect);
}

static void decode_arithmetic(uint32_t instruction, struct effect *effect)
{
	uint8_t subject = register_at(instruction, 0);
	int32_t constant = (int32_t)(instruction >> 10 & 0xfff) << (instruction >> 22 & 1 ? 12 : 0);
	/* Those that can write the stack pointer: add and sub of a register, and a mask. */
	bool takes_sp = (instruction & 0x3fe00000) == 0x0b200000 ||
			(instruction & 0x7f800000) == 0x12000000;

	if ((instruction & 0xbf800000) == 0x91000000) /* add, sub */
		effect_add(effect, (struct move){ MOVE_SET, subject, register_at(instruction, 5),
						  instruction >> 30 & 1 ? -constant : constant });
	else if ((instruction & 0xffe0ffe0) == 0xaa0003e0 && subject != SP &&
		 register_at(instruction, 16) != SP) /* mov */
		effect_add(effect,
			   (struct move){ MOVE_SET, subject, register_at(instruction, 16) });
	else if (takes_sp)
		effect->clobbered = UINT64_C(1) << subject;
	else
		clobber(effect, subject);
}

bool arch_decode_effect(const uint8_t code[LONGEST_INSTRUCTION], struct effect *effect)
{
	uint32_t instruction;

	memcpy(&instruction, code, sizeof instruction);
	*effect = (struct effect){ .size = INSTRUCTION };
	if ((instruction & 0x1c000000) == 0x14000000)
		decode_flow(instruction, effect);
	else if ((instruction & 0x0a000000) == 0x08000000)
		decode_transfer(instruction, effect);
	else if ((instruction & 0x1c000000) == 0x10000000 ||
		 (instruction & 0x0e000000) == 0x0a000000)
		decode_arithmetic(instruction, effect);
	else if ((instruction & 0xff20f81f) == 0x0420501f) /* addvl and addpl to sp */
		effect->clobbered = UINT64_C(1) << SP;
	return instruction >> 16; /* else it is udf */
}
