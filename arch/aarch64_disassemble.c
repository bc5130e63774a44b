/* arm64 instructions as text, by capstone. */
#include "arch/arch.h"

#include "base/number.h"
#include "base/text.h"

#include <capstone/capstone.h>

enum {
	INSTRUCTION = 4
};

static enum flow flow_of(const char *mnemonic)
{
	if (text_equal(mnemonic, "bl") || text_after(mnemonic, "blr"))
		return FLOW_CALL;
	if (text_equal(mnemonic, "b") || text_after(mnemonic, "br") || text_after(mnemonic, "ret"))
		return FLOW_JUMP;
	bool tests = (text_after(mnemonic, "cb") || text_after(mnemonic, "tb")) &&
		     text_ends_with(mnemonic, "z");

	return tests || text_after(mnemonic, "b.") ? FLOW_BRANCH : FLOW_ON;
}

static uint64_t target_of(const cs_insn *decoded)
{
	const cs_arm64 *details = &decoded->detail->arm64;
	const cs_arm64_op *last = &details->operands[MAX(details->op_count, 1) - 1];

	return details->op_count && last->type == ARM64_OP_IMM && decoded->id != ARM64_INS_BRK
		       ? (uint64_t)last->imm
		       : 0;
}

/* capstone 4 shows these as numbered hints, or not at all. */
static const char *name_of_protection(uint32_t word)
{
	static const struct {
		uint32_t word;
		const char *name;
	} known[] = {
		{ 0xd503233f, "paciasp" }, { 0xd503237f, "pacibsp" }, { 0xd50323bf, "autiasp" },
		{ 0xd50323ff, "autibsp" }, { 0xd503245f, "bti c" },   { 0xd503249f, "bti j" },
		{ 0xd50324df, "bti jc" },  { 0xd65f0bff, "retaa" },   { 0xd65f0fff, "retab" },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (known[i].word == word)
			return known[i].name;
	return NULL;
}

void arch_disassemble(const struct machine_code *code, enum syntax syntax,
		      instruction_visitor *visit, void *context)
{
	csh handle;

	if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK)
		return;
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	cs_insn *decoded = cs_malloc(handle);

	for (size_t at = 0; decoded && at < code->size; at += INSTRUCTION) {
		size_t size = MIN(INSTRUCTION, code->size - at);
		const uint8_t *bytes = code->bytes + at;
		uint64_t address = code->address + at;
		uint32_t word = 0;
		char text[256];
		struct instruction instruction = { size, .text = text };

		memcpy(&word, bytes, size);
		if (name_of_protection(word)) {
			instruction.text = name_of_protection(word);
			instruction.flow = flow_of(instruction.text);
		} else if (cs_disasm_iter(handle, &bytes, &size, &address, decoded)) {
			snprintf(text, sizeof text, "%s%s%s", decoded->mnemonic,
				 *decoded->op_str ? " " : "", decoded->op_str);
			instruction.flow = flow_of(decoded->mnemonic);
			instruction.target = instruction.flow ? target_of(decoded) : 0;
		} else {
			snprintf(text, sizeof text, ".inst 0x%08x", word);
		}
		visit(context, &instruction);
	}
	cs_free(decoded, 1);
	cs_close(&handle);
}
