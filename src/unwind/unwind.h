/*
 * Turns a sample's registers, stack copy and kernel chain into frames. A frame is never invented:
 * where the caller is in doubt, the stack ends and says why.
 *
 * walk.c climbs the user stack one frame at a time. sites.c caches, for each code address, a
 * compact rule (rule.c) that leads to the caller. A frame whose rule cannot be compact is stepped
 * by libunwind (general.c). For code without tables, trace.c works the rule out from the
 * instructions, and failing that guess.c tries the frame pointer. Where the copy of the stack ends,
 * chain.c goes on along the kernel's chain. red_zone.c and skid.c make up for what a sample lacks.
 * vm_frames.c takes the frames that a runtime describes, and interleave.c adds those of a script.
 * early.c walks the usual stack before the sample has left its ring.
 */
#pragma once

#include "machine/resolve.h"
#include "unwind/stack.h"

struct unwinder;

struct unwinder *unwinder_create(struct machine *machine, struct unwind_settings settings);
void unwinder_destroy(struct unwinder *unwinder);

/* The stack has at least the sampled instruction, and is valid until the next call. */
const struct stack *unwind_sample(struct unwinder *unwinder, const struct thread *thread,
				  const struct record *sample);
