/* The actions that move through time, set a baseline, or switch to the waits. */
#pragma once

#include "ui/state.h"

action_handler freeze, move_in_time, go_live, find_spike, toggle_baseline, start_afresh,
	toggle_waits;
