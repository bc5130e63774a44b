/* The flame graph: the call tree as blocks, root at the top and siblings in order of name. */
#pragma once

#include "ui/view.h"

extern const struct view flame_view;
