/*
 * A rule says how to get from a frame to its caller. It is a compact form of one row of call frame
 * information, which is enough for nearly all code. The CFA (canonical frame address) is the
 * caller's stack pointer. A frame is linked once it has joined the chain of frame pointers.
 */
#pragma once

#include "elf/cfi.h"
#include "record/frame.h"

enum rule_kind {
	RULE_NONE, /* the caller cannot be found */
	RULE_SIMPLE,
	RULE_COMPLEX,  /* for libunwind */
	RULE_RED_ZONE, /* simple, but its CFA is stored below the stack pointer */
	RULE_OUTERMOST,
	RULE_GUESS, /* neither call frame information nor the function's start is known */
	/* It has switched stacks without linking a frame, so the frame pointer is its caller's. */
	RULE_BORROWS_FRAME,
};

enum rule_base {
	BASE_SAME, /* the register keeps its value */
	BASE_LOST,
	BASE_CFA, /* the caller's stack pointer */
	BASE_SP,
	BASE_FP,
};

struct rule_slot {
	int32_t offset;
	uint8_t base;
};

struct rule {
	/*
	 * A slot is a base plus an offset. The CFA is that address, or with `cfa_stored` is what
	 * is read from it plus `cfa_addend`. The return address and the frame pointer are read from
	 * theirs.
	 */
	struct rule_slot cfa, return_address, fp;
	uint8_t kind, cfa_addend;
	bool cfa_stored;
	bool interrupts; /* the caller was interrupted, and made no call */
	bool linked;     /* the frame is in the chain of frame pointers */
	bool loses_sp;   /* the CFA is only a lower bound on the caller's stack pointer */
	bool inferred;   /* from the code, for want of call frame information */
};

/* `pc` is the frame's instruction pointer as an ELF address, on which a few rows depend. */
struct rule rule_from_row(Dwarf_Frame *row, uint64_t pc, const struct abi *abi);

/* For a frame with `size` bytes below its return address, that keeps the frame pointer. */
struct rule rule_for_size(uint32_t size, const struct abi *abi);
struct rule rule_for_phase(enum frame_phase phase, const struct abi *abi);
struct rule rule_for_signal(const struct abi *abi);

/* Whether they put the CFA in different places. Two that go by different registers may not. */
static inline bool rules_conflict(const struct rule *a, const struct rule *b)
{
	return a->cfa.base == b->cfa.base && a->cfa.offset != b->cfa.offset;
}

/*
 * Applies a simple rule. At most the stack, frame and instruction pointers are known afterwards,
 * and the link register of an interrupted caller.
 */
enum step rule_apply(const struct rule *rule, const struct abi *abi, const struct stack_copy *stack,
		     struct registers *registers);
