/* The three lists. They differ only in the sort keys that they start with. */
#pragma once

#include "ui/view.h"

extern const struct view functions_view, threads_view, dsos_view;
