/*
 * A function's instructions and source lines, with their samples. This module moves the cursor
 * among the lines, follows jumps and searches; annotation_draw.h draws them.
 */
#pragma once

#include "ui/view.h"

extern const struct view annotation_view;
