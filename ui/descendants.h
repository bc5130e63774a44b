/* The key that takes in the descendants which the targets had before sampling began. */
#pragma once

#include "ui/state.h"

action_handler include_descendants;
