/*
 * Guesses a rule for code that has neither an unwind table nor a symbol, and checks the guess
 * against the caller that it leads to.
 */
#pragma once

#include "unwind/walk_state.h"

/* Sets frame->guessed if the rule must be confirmed once the caller is known. */
struct rule guess_rule(const struct walk *walk, struct frame *frame);

/* `site` is the caller's. */
bool guess_is_confirmed(const struct walk *walk, const struct frame *callee,
			const struct frame *caller, const struct site *site);
