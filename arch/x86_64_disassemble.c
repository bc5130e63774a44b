/* x86 instructions as text, by Zydis. */
#include "arch/arch.h"

#include "base/mem.h"

#include <Zydis/Zydis.h>
#include <string.h>

static void prepare_formatter(ZydisFormatter *formatter, enum syntax syntax)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} settings[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
	};

	ZydisFormatterInit(formatter, syntax == SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL
							     : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		ZydisFormatterSetProperty(formatter, settings[i].property, settings[i].value);
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
	case ZYDIS_CATEGORY_RET:
		return FLOW_JUMP;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ? FLOW_JUMP : FLOW_ON;
	}
}

/*
 * Zydis leaves out the star by which AT&T tells "jmp *0x10" from "jmp 0x10". The text must have
 * room for one more byte.
 */
static void mark_indirect(char *text)
{
	char *operand = strrchr(text, ' ');

	if (!operand++ || strchr(text, '*'))
		return;
	memmove(operand + 1, operand, strlen(operand) + 1);
	*operand = '*';
}

void arch_disassemble(const struct machine_code *code, enum syntax syntax,
		      instruction_visitor *visit, void *context)
{
	bool is_32_bit = code->word_size == 4;
	ZydisFormatter formatter;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	prepare_formatter(&formatter, syntax);
	for (size_t at = 0; at < code->size;) {
		struct instruction instruction = { 1, .text = "(bad)" };
		ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
		ZydisDecodedInstruction decoded;
		ZyanU64 target;
		char text[256];

		if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code->bytes + at, code->size - at,
							&decoded, operands)) &&
		    ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
			    &formatter, &decoded, operands, decoded.operand_count_visible, text,
			    sizeof text - 1, code->address + at, NULL)))
			instruction =
				(struct instruction){ decoded.length, flow_of(&decoded), 0, text };
		bool has_target = instruction.flow && decoded.operand_count_visible;

		if (has_target && operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		    syntax == SYNTAX_ATT)
			mark_indirect(text);
		if (has_target && operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, operands, code->address + at,
							  &target)))
			instruction.target = target;
		visit(context, &instruction);
		at += instruction.size;
	}
}
