/* Steps out of the code that an interpreter's JIT has compiled, which has no unwind tables. */
#pragma once

#include "unwind/walk_state.h"

/*
 * For a frame in generated code, which has just been pushed. Returns false if it is not known to be
 * such code. It may push the frame of the interpreter's loop as well.
 */
bool script_jit_rule(struct walk *walk, const struct frame *frame, struct rule *rule);
