/* The actions that move through time, or switch to the waits. */
#pragma once

#include "ui/requests.h"

action_handler freeze, move_in_time, go_live, start_afresh, toggle_waits;

/* Moves the window by that much, or by half of its length for 0, and says what was in the way. */
void move_window_by(struct ui *ui, uint64_t distance, bool earlier);

/*
 * Calls `use` with the end of the window that is shown. If its last slice could still grow, the
 * engine is first asked to close it.
 */
void with_fixed_end(struct ui *ui, answer_handler *use);

/* Makes the window live, with nothing in it from before the answer's time. */
answer_handler start_window_at_cut;

/* Watches waits for the rest of the run, if that can be done. What is shown stays the same. */
void keep_watching_waits(struct ui *ui);
