/* How to get from a frame to its caller, in the compact form that nearly all code needs. */
#pragma once

#include "elf/cfi.h"
#include "unwind/frame.h"

enum rule_kind {
	RULE_NONE, /* there is no telling */
	RULE_SIMPLE,
	RULE_COMPLEX, /* for libunwind */
	RULE_OUTERMOST,
	RULE_GUESS, /* neither call frame information nor the function's start is known */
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
	/* The CFA is at its slot, or is stored there. The others are stored at theirs. */
	struct rule_slot cfa, return_address, fp;
	uint8_t kind;
	bool cfa_stored;
	bool interrupts; /* the caller was interrupted, and made no call */
	bool linked;     /* the frame is in the chain of frame pointers */
	bool loses_sp;   /* the CFA is only the least that the caller's stack pointer can be */
	bool inferred;   /* from the code, for want of call frame information */
};

struct rule rule_from_row(Dwarf_Frame *row, const struct abi *abi);

/* For a frame with `size` bytes below its return address, that keeps the frame pointer. */
struct rule rule_for_size(uint32_t size, const struct abi *abi);
struct rule rule_for_phase(enum frame_phase phase, const struct abi *abi);
struct rule rule_for_signal(const struct abi *abi);

/*
 * Applies a simple rule. At most the stack, frame and instruction pointers are known afterwards,
 * and the link register of an interrupted caller.
 */
enum step rule_apply(const struct rule *rule, const struct abi *abi, const struct stack_copy *stack,
		     struct registers *registers);
