/*
 * What the window is compared with. That is a fixed stretch of time, or in a store the window's
 * own time of day a day earlier, which moves along with it.
 */
#pragma once

#include "ui/state.h"

action_handler toggle_baseline, fix_baseline;

/* The slices at the window's time of day on the day before. Empty if nothing was recorded then. */
struct span baseline_a_day_earlier(const struct wall_clock *clock, const struct result *result,
				   struct span window);
