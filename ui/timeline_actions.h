/* The keys that zoom the timeline, and those that move the window by its scale. */
#pragma once

#include "ui/state.h"

action_handler zoom_timeline, toggle_whole_timeline, stride_in_time;
