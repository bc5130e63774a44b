/*
 * Frames of the interpreter. Its code is a row of codelets: one for each bytecode, one for each
 * kind of method's entry, and some more. A frame is linked, and holds its method and its bytecode's
 * address below the link. While a method is entered or left, some of that is in registers.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

enum {
	MOST_EXITS = 4
};

struct codelet {
	uint64_t start, end;
	bool is_entry;
	bool is_call;         /* it calls a method or is returned to, and uses r13 for that */
	uint64_t throws_from; /* there it has left a frame for an exception, up to its end; or 0 */
	uint64_t linked_at;   /* in an entry, the instruction that pushes rbp; or 0 */
	/* Where it has left a frame, and pops the return address into a register. */
	struct codelet_exit {
		uint64_t address;
		uint8_t pc, sp; /* the registers that then hold the caller's */
	} exits[MOST_EXITS];
};

/* Fails if the JVM has not started up yet. */
bool interpreter_read(struct jvm *jvm);

void interpreter_step(struct jvm *jvm, const struct vm_frame *frame, struct vm_step *step);
