/*
 * The kernel's call chain. Its user part holds the return addresses of the linked frames, read at
 * the moment of the sample and at any depth of memory. So it finishes a stack that the copy cannot,
 * for as long as each function on it is known to link its frame. One that does not would be
 * followed by its caller's caller.
 */
#pragma once

#include "unwind/walk_state.h"

/* The addresses after that PERF_CONTEXT marker. */
struct chain chain_part(const struct sample *sample, uint64_t context);

/* Whether the kernel had room for no more. */
bool chain_is_full(const struct sample *sample);

/* Goes over to the chain, if the present frame is on it. Only the pc is known from then on. */
bool chain_join(struct walk *walk, const struct rule *rule);

enum step chain_step(struct walk *walk, const struct frame *frame, const struct rule *rule);
