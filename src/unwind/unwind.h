/*
 * From a sample's registers, stack copy and kernel chain to frames. A frame is never invented.
 *
 * walk.c climbs the user stack one frame at a time. sites.c remembers, for each place in the code,
 * a compact rule (rule.c) that leads to the caller. A frame whose rule cannot be compact is stepped
 * by libunwind (general.c), and guess.c deals with code of which nothing is known.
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
