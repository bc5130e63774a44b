/* Climbs one sample's user stack, a frame at a time. */
#pragma once

#include "unwind/walk_state.h"

/* The part of a sample's chain that follows that PERF_CONTEXT marker. */
struct chain chain_part(const struct sample *sample, uint64_t context);

/* Pushes the frames that the sample's registers and stack copy lead to. */
enum stack_end walk_stack(struct walk *walk);
