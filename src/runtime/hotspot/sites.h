/*
 * Frames in compiled code and in stubs. A site is an address in a blob at which a frame has been
 * seen. Its methods and its rule are worked out once, and kept with the blob.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

/* For a frame in the code cache, other than those of interpreted methods. */
void sites_step(struct jvm *jvm, const struct vm_frame *sampled, struct vm_step *step);

/* Whether a call in generated code can return to the address. */
bool sites_is_return_address(struct jvm *jvm, uint64_t address, uint64_t time);
