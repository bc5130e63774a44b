/*
 * How to get from an address in a blob to its caller.
 *
 * A blob states the size of its frame, but that holds for certain only at a safepoint. Elsewhere
 * the frame may be half built or half gone, the code may have pushed registers, and many stubs
 * state no size. So the instructions are followed onwards, to a return or to a safepoint, and what
 * they do to the stack on the way is taken into account.
 */
#pragma once

#include "runtime/hotspot/blob.h"
#include "runtime/hotspot/term.h"

/* The caller's registers. All zeros is a rule that leads nowhere. */
struct frame_rule {
	struct term pc, sp, fp;
};

/* For a frame that is complete, and has the size that its blob states. */
struct frame_rule frame_rule_by_size(const struct blob *blob);

/* Whether the rule is that one. */
bool frame_rule_is_whole(const struct frame_rule *rule, const struct blob *blob);

/* With `is_return`, the address follows a call. It reads memory. */
struct frame_rule frame_rule_trace(struct jvm *jvm, struct blob *blob, uint64_t address,
				   bool is_return);

/* Sets the step's caller. */
void frame_rule_apply(const struct jvm *jvm, const struct frame_rule *rule,
		      const struct vm_frame *frame, struct vm_step *step);
