/* Who ended a row's waits; and from one of them, on to what that thread was doing. */
#pragma once

#include "ui/view.h"

extern const struct view wakers_view;
