/*
 * All that heattop knows about the CPU: registers, calls, prologues, PLT stubs, idle functions and
 * the disassembler. configure links one definition of `arch`, from x86_64.c, aarch64.c or
 * generic.c. The files that end in _disassemble.c are optional, as each needs a library, and so is
 * x86_64_effects.c.
 */
#pragma once

#include "api/instruction.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
	MAX_REGISTERS = 33,
	LONGEST_INSTRUCTION = 16,
	CALL_WINDOW = 16, /* the bytes before a return address that call_before() reads */
};

/* A calling convention. Registers go by their DWARF numbers, as they do in libunwind. */
struct abi {
	uint8_t word_size;
	uint8_t register_count;
	uint8_t sp, fp, pc;
	uint8_t lr; /* where a call leaves the return address; 0 if that is the stack */
	/* Where each register is among those that a sample holds. */
	uint8_t sampled_at[MAX_REGISTERS];
	/* From the stack pointer at a signal's return trampoline to the saved registers. */
	struct {
		uint16_t sp, fp, pc, lr;
	} signal_context;
};

enum call_kind {
	CALL_NONE,
	CALL_DIRECT,
	CALL_INDIRECT,
};

/* How far a function has come in linking its frame into the chain of frame pointers. */
enum frame_phase {
	FRAME_ABSENT, /* the stack and the frame pointer are as on entry */
	FRAME_PUSHED, /* it has used the stack for the link, and not yet made it */
	FRAME_LINKED,
	FRAME_UNKNOWN, /* it uses the stack without linking a frame */
};

struct instruction {
	size_t size;
	enum flow flow;
	uint64_t target; /* of a direct call, branch or jump; else 0 */
	const char *text;
};

typedef void instruction_visitor(void *context, const struct instruction *instruction);

struct machine_code {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	uint8_t word_size;
};

/* Every byte is in one instruction, which may be "(bad)". */
typedef void disassembler(const struct machine_code *code, enum syntax syntax,
			  instruction_visitor *visit, void *context);

#ifdef HAVE_DISASSEMBLER
disassembler arch_disassemble;
#else
#define arch_disassemble NULL
#endif

enum {
	NO_REGISTER = UINT8_MAX
};

/* A whole register's move. With NO_REGISTER as its subject, a store is of some other value. */
struct move {
	enum {
		MOVE_SET, /* subject = base + offset */
		MOVE_LOAD,
		MOVE_STORE,
	} kind;
	uint8_t subject, base;
	int32_t offset;
};

/* What a native instruction does, as far as that matters for finding its function's frame. */
struct effect {
	enum {
		GOES_ON,
		GOES_TO_CALLEE,
		GOES_EITHER_WAY,
		GOES_TO_TARGET,
		GOES_TO_CALLER,   /* its moves put the return address in the abi's `pc` */
		GOES_THROUGH_GOT, /* a tail call; the moves are those of a return */
		GOES_ANYWHERE,    /* by a computed jump; the same, in case that is a tail call */
		GOES_NOWHERE,
	} goes;
	uint8_t size, move_count;
	int64_t distance; /* of a direct target from the instruction; else 0 */
	struct move moves[3];
	uint64_t clobbered; /* a bit for each register that then gets some other value */
};

static inline void effect_add(struct effect *effect, struct move move)
{
	effect->moves[effect->move_count++] = move;
}

/* Returns false if `code` starts with no instruction. */
typedef bool effect_decoder(const uint8_t code[LONGEST_INSTRUCTION], struct effect *effect);

effect_decoder arch_decode_effect;

/* A second place where some of the kernel's text is mapped. */
struct extra_map {
	const char *name;
	uint64_t start, end, original;
};

typedef void extra_map_visitor(void *context, const struct extra_map *map);

/* Each function may be NULL, which costs the feature that it serves. */
struct arch {
	const char *name; /* as uname gives it; NULL in the generic table */

	uint16_t elf_machine, compat_elf_machine;

	/* For sample_regs_user. Without any, stacks come from the kernel's frame-pointer walk. */
	uint64_t sampled_registers;
	const struct abi *native, *compat;
	/* The kernel's functions in which a CPU waits for work; ends with NULL. */
	const char *const *idle_functions;

	/*
	 * Finds the extra maps in a kallsyms file, which may be NULL. Kernels whose major version
	 * is above `extra_kernel_maps_until` have none.
	 */
	void (*extra_kernel_maps)(FILE *kallsyms, extra_map_visitor *visit, void *context);
	int extra_kernel_maps_until;

	/* A return address without its authentication code. */
	uint64_t (*strip_pointer)(uint64_t address);

	disassembler *disassemble;
	effect_decoder *decode_effect;

	size_t longest_plt_stub;
	/* The GOT slot through which the PLT stub at `address` jumps, or 0. */
	uint64_t (*plt_slot)(const uint8_t *stub, size_t size, uint64_t address, uint64_t got,
			     size_t word_size);
	/* The relocation type whose addend is an ifunc's resolver, for each word size. */
	uint32_t irelative_32, irelative_64;

	/* If the code at `address` does nothing but jump, its target; or 0. */
	uint64_t (*jump_target)(const uint8_t *code, size_t size, uint64_t address);
	/* The call that `code` ends with; a direct one goes `distance` from the return address. */
	enum call_kind (*call_before)(const uint8_t code[CALL_WINDOW], int64_t *distance);
	/* Whether `code` is the trampoline that returns from a signal handler. */
	bool (*returns_from_signal)(const uint8_t *code, size_t size);
	/* Whether that call, with `size` bytes after it, is the one that starts a new thread. */
	bool (*starts_thread)(const uint8_t code[CALL_WINDOW], size_t size);
	/* If `code` only releases stack and returns, how many bytes it releases; or 0. */
	size_t (*epilogue_size)(const uint8_t *code, size_t size);
	/* The phase at `code + at`, given the code from the function's start to beyond `at`. */
	enum frame_phase (*frame_phase)(const uint8_t *code, size_t size, size_t at);
	/* How many times `code` links a frame. */
	size_t (*count_frame_links)(const uint8_t *code, size_t size);
};

extern const struct arch arch;
