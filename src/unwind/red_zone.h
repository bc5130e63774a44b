/*
 * Some assembly, as OpenSSL's, keeps its caller's stack pointer just below its own, where the copy
 * does not reach. It has the same value in its frame too, at a place that its rule does not give.
 */
#pragma once

#include "unwind/walk_state.h"

/*
 * Makes a RULE_RED_ZONE simple, with that place. The value there must lead to a call of this very
 * function, and no other value may. Otherwise the rule is left as it is.
 */
void red_zone_mend_rule(const struct walk *walk, const struct frame *frame, struct rule *rule);
