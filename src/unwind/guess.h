/* Rules for code of which nothing is known, and their check against the caller that they lead to.
 */
#pragma once

#include "unwind/walk_state.h"

/* It marks the frame as guessed if only its caller can confirm the rule. */
struct rule guess_rule(const struct walk *walk, struct frame *frame);

/* `site` is the caller's. */
bool guess_is_confirmed(const struct walk *walk, const struct frame *callee,
			const struct frame *caller, const struct site *site);
