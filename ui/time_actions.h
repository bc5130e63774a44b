/* The actions that move through time, set a baseline, or switch to the waits. */
#pragma once

#include "ui/state.h"

action_handler freeze, move_in_time, go_live, toggle_baseline, start_afresh, toggle_waits;

/* Watches waits for the rest of the run, if that can be done. What is shown stays the same. */
void keep_watching_waits(struct ui *ui);
