/* Asks for a time as people type it, and moves the window there. */
#pragma once

#include "ui/state.h"

action_handler ask_for_time;
