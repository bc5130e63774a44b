/* The frames that a runtime describes itself (runtime/vm/vm.h), as part of a walk. */
#pragma once

#include "runtime/vm/vm.h"
#include "unwind/walk_state.h"

/* What the runtime says of the frame, or NULL if that is nothing. */
const struct vm_step *vm_frames_ask(const struct walk *walk, const struct frame *frame);

/* Pushes the frame, as the runtime describes it. False if the stack is full. */
bool vm_frames_push(struct walk *walk, const struct frame *frame, const struct vm_step *step);
