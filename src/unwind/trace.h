/*
 * Works out the rule for native code that has no call frame information, from its instructions.
 * There are two ways, and each covers what the other cannot:
 *
 * - Onwards to a return, which shows where the return address is. It needs no symbols, and it
 *   fails in a function that never returns.
 * - From the function's entry, which shows how the frame was built. It fails past a jump table.
 *
 * If both find a rule and they disagree, there is none.
 */
#pragma once

#include "unwind/instructions.h"
#include "unwind/rule.h"

/* An instruction, or with `is_return` the last byte of a call. */
struct trace_goal {
	uint64_t offset;
	bool is_return;
	struct extent function; /* empty if unknown */
};

/* RULE_NONE if the code does not show it. */
struct rule trace_rule(struct instructions *code, struct trace_goal goal);

/*
 * The same for a generated function whose extent is known, but which may be entered in other ways
 * than by a call: as an exception's handler, or to take over a frame. Its entry counts only if
 * the path from there has kept the caller's frame pointer.
 */
struct rule trace_generated_rule(struct instructions *code, struct trace_goal goal);

/*
 * For a function that switches stacks, and whose entry is certain. Past the switch, it is
 * RULE_BORROWS_FRAME if the frame pointer is still that of the caller.
 */
struct rule trace_stack_switch(struct instructions *code, struct trace_goal goal);
