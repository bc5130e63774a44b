/*
 * Puts the frames of an interpreted script among the native frames of the same sample.
 *
 * Each run of script frames goes just outside the frame of the interpreter's loop that executes it.
 * Some interpreters say where on the native stack that is. For the others, the runs and the loop's
 * frames are paired in order. A function in C goes just outside the native frames of its own file.
 */
#pragma once

#include "unwind/walk_state.h"

/* For a stack that has been unwound, of a process that has an `interpreter`. It may wait. */
void interleave_script_frames(struct walk *walk);
