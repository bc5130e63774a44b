/* One function between its callers and its callees. */
#pragma once

#include "ui/view.h"

extern const struct view callers_view;
