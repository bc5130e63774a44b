/* Finds the code of an interpreter's loop in its file, where a stripped one has no names for it. */
#pragma once

#include "runtime/interpreter/interpreter.h"
#include "unwind/walk_state.h"

struct loop_code {
	struct dso *file;
	struct extent main, cold; /* the compiler moves what seldom runs to a function of its own */
};

/* The extents are empty if they cannot be found. */
struct loop_code script_loop_find(struct walk *walk, struct script_loop loop);

static inline bool loop_code_holds(const struct loop_code *loop, struct code code)
{
	return code.dso == loop->file &&
	       (extent_holds(loop->main, code.offset) || extent_holds(loop->cold, code.offset));
}
