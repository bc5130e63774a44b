/*
 * A precise sample has the address of the instruction that caused the event, but its registers and
 * its chain are those of the interrupt, some instructions later. Depending on the CPU and the
 * kernel, the pc among those registers is the one address or the other.
 */
#pragma once

#include "unwind/walk_state.h"

/* As walk_stack(). If the pc does not suit the other registers, it finds a later one that does,
 * or gives no frames. */
enum stack_end skid_walk_stack(struct walk *walk);

/* Makes the sampled instruction the stack's leaf, and keeps only what are surely its callers. */
void skid_restore_leaf(struct walk *walk);
