/* 64-bit Arm. */
#include "arch/arch.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

enum {
	FP = 29,
	LR,
	SP,
	PC,
	INSTRUCTION = 4,
};

/* A signal frame has a siginfo, 176 bytes of ucontext and the fault's address before x0. */
#define SAVED(number) (128 + 176 + 8 + 8 * (number))

static const struct abi aarch64 = {
	.word_size = 8,
	.register_count = PC + 1,
	.sp = SP,
	.fp = FP,
	.pc = PC,
	.lr = LR,
	.sampled_at = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
			17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC },
	.signal_context = { SAVED(SP), SAVED(FP), SAVED(PC), SAVED(LR) },
};

static const char *const idle_functions[] = {
	"arch_cpu_idle",       "cpu_do_idle",
	"cpu_idle_poll",       "cpuidle_enter",
	"cpuidle_enter_state", "cpuidle_idle_call",
	"default_idle_call",   "do_idle",
	"poll_idle",           NULL,
};

/* An instruction is of a form if it has the form's bits wherever the mask has one. */
struct form {
	uint32_t mask, bits;
};

static const struct form ADRP_X16 = { 0x9f00001f, 0x90000010 },
			 LDR_X17_FROM_X16 = { 0xffc003ff, 0xf9400211 };
static const struct form BTI = { 0xffffff3f, 0xd503241f };
static const struct form B = { 0xfc000000, 0x14000000 }, BL = { 0xfc000000, 0x94000000 };
/* With or without authentication. */
static const struct form BR = { 0xfefff000, 0xd61f0000 }, BLR = { 0xfefff000, 0xd63f0000 },
			 RET = { 0xfffff000, 0xd65f0000 };
static const struct form ADD_FP_SP = { 0xffc003ff, 0x910003fd }; /* "mov x29, sp" too */
static const struct form LDP_FP_LR = { 0xfe407c1f, 0xa840781d };
static const struct form ADD_OR_SUB_TO_SP = { 0xbf00001f, 0x9100001f },
			 EXTENDED_TO_SP = { 0xbfe0001f, 0x8b20001f };
/* Loads and stores that move their base, of a pair and of one register. */
static const struct form PAIR_MOVING_SP = { 0x3a8003e0, 0x288003e0 },
			 SINGLE_MOVING_SP = { 0x3b2007e0, 0x380007e0 };
static const struct form MOV_X8_SIGRETURN = { UINT32_MAX, 0xd2801168 },
			 MOV_X8_EXIT = { UINT32_MAX, 0xd2800ba8 },
			 SVC_0 = { UINT32_MAX, 0xd4000001 };

/* 0, which is undefined, past the end. */
static uint32_t instruction_at(const uint8_t *code, size_t size, size_t at)
{
	uint32_t instruction = 0;

	if (at + INSTRUCTION <= size)
		memcpy(&instruction, code + at, INSTRUCTION);
	return instruction;
}

static bool is(uint32_t instruction, struct form form)
{
	return (instruction & form.mask) == form.bits;
}

static int64_t sign_extended(uint32_t field, unsigned bits)
{
	int64_t sign = INT64_C(1) << (bits - 1);

	return ((field & (2 * sign - 1)) ^ sign) - sign;
}

static int64_t branch_distance(uint32_t instruction)
{
	return sign_extended(instruction, 26) * INSTRUCTION;
}

static size_t landing_pad_length(const uint8_t *code, size_t size)
{
	return is(instruction_at(code, size, 0), BTI) ? INSTRUCTION : 0;
}

/*
 * An authentication code fills the bits above an address. The first stack lies at the top of the
 * address space, so its address gives the number of address bits.
 */
static uint64_t strip_pointer(uint64_t address)
{
	static _Thread_local uint64_t mask;

	if (!mask)
		mask = UINT64_MAX >> __builtin_clzll(getauxval(AT_RANDOM));
	return address & mask;
}

static uint64_t plt_slot(const uint8_t *stub, size_t size, uint64_t address, uint64_t got,
			 size_t word_size)
{
	size_t at = landing_pad_length(stub, size);
	uint32_t page = instruction_at(stub, size, at),
		 load = instruction_at(stub, size, at + INSTRUCTION);

	if (!is(page, ADRP_X16) || !is(load, LDR_X17_FROM_X16))
		return 0;
	int64_t pages = sign_extended((page >> 5 << 2) | (page >> 29 & 3), 21);

	return ((address + at) & ~UINT64_C(0xfff)) + (uint64_t)pages * 4096 +
	       (load >> 10 & 0xfff) * 8;
}

static uint64_t jump_target(const uint8_t *code, size_t size, uint64_t address)
{
	size_t at = landing_pad_length(code, size);
	uint32_t jump = instruction_at(code, size, at);

	return is(jump, B) ? address + at + (uint64_t)branch_distance(jump) : 0;
}

static enum call_kind call_before(const uint8_t code[CALL_WINDOW], int64_t *distance)
{
	uint32_t call = instruction_at(code, CALL_WINDOW, CALL_WINDOW - INSTRUCTION);

	if (!is(call, BL))
		return is(call, BLR) ? CALL_INDIRECT : CALL_NONE;
	*distance = branch_distance(call) - INSTRUCTION;
	return CALL_DIRECT;
}

static bool returns_from_signal(const uint8_t *code, size_t size)
{
	return is(instruction_at(code, size, 0), MOV_X8_SIGRETURN) &&
	       is(instruction_at(code, size, INSTRUCTION), SVC_0);
}

/* The function's result goes straight to the system call that ends the thread. */
static bool starts_thread(const uint8_t code[CALL_WINDOW], size_t size)
{
	return is(instruction_at(code, CALL_WINDOW, CALL_WINDOW - INSTRUCTION), BLR) &&
	       is(instruction_at(code + CALL_WINDOW, size, 0), MOV_X8_EXIT) &&
	       is(instruction_at(code + CALL_WINDOW, size, INSTRUCTION), SVC_0);
}

static size_t count_frame_links(const uint8_t *code, size_t size)
{
	size_t count = 0;

	for (size_t at = 0; at < size; at += INSTRUCTION)
		count += is(instruction_at(code, size, at), ADD_FP_SP);
	return count;
}

static bool moves_stack_pointer(uint32_t instruction)
{
	return is(instruction, ADD_OR_SUB_TO_SP) || is(instruction, EXTENDED_TO_SP) ||
	       is(instruction, PAIR_MOVING_SP) || is(instruction, SINGLE_MOVING_SP);
}

static enum frame_phase frame_phase(const uint8_t *code, size_t size, size_t at)
{
	enum frame_phase phase = FRAME_ABSENT;
	bool unlinked = false; /* by an epilogue, after which the function's body may go on */

	if (is(instruction_at(code, size, at / INSTRUCTION * INSTRUCTION), RET))
		return FRAME_ABSENT;
	for (size_t past = 0; past + INSTRUCTION <= at; past += INSTRUCTION) {
		uint32_t instruction = instruction_at(code, size, past);

		if (is(instruction, ADD_FP_SP))
			phase = FRAME_LINKED;
		else if (phase == FRAME_LINKED && is(instruction, LDP_FP_LR))
			unlinked = true;
		else if (is(instruction, RET) || is(instruction, B) || is(instruction, BR))
			unlinked = false;
		else if (phase != FRAME_LINKED && (is(instruction, BL) || is(instruction, BLR)))
			phase = FRAME_UNKNOWN;
		else if (phase == FRAME_ABSENT && moves_stack_pointer(instruction))
			phase = FRAME_PUSHED;
	}
	return unlinked ? FRAME_PUSHED : phase;
}

const struct arch arch = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.sampled_registers = (UINT64_C(1) << (PC + 1)) - 1,
	.native = &aarch64,
	.idle_functions = idle_functions,
	.strip_pointer = strip_pointer,
	.disassemble = arch_disassemble,
	.decode_effect = arch_decode_effect,
	.longest_plt_stub = 24,
	.plt_slot = plt_slot,
	.irelative_64 = R_AARCH64_IRELATIVE,
	.jump_target = jump_target,
	.call_before = call_before,
	.returns_from_signal = returns_from_signal,
	.starts_thread = starts_thread,
	.frame_phase = frame_phase,
	.count_frame_links = count_frame_links,
};
