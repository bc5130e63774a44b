/* The actions that add to the trail or leave it: going down and back, zooming and filtering. */
#pragma once

#include "ui/state.h"

action_handler go_down, go_back, zoom_to_task, zoom_to_code, edit_filter;
