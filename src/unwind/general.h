/*
 * Unwinds one frame with libunwind, which tracks every register and evaluates any expression. This
 * general path is slow, so it is used only where the compact rules (rule.h) are not enough.
 */
#pragma once

#include "elf/cfi.h"
#include "record/frame.h"

struct general_unwinder;

struct general_unwinder *general_unwinder_create(void);
void general_unwinder_destroy(struct general_unwinder *unwinder);

/* Steps out of a native frame at that ELF address. The registers change only on STEP_TAKEN. */
enum step general_step(struct general_unwinder *unwinder, struct cfi *cfi, uint64_t address,
		       const struct stack_copy *stack, struct registers *registers);
