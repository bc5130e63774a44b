/* The actions of a list: choosing its sort keys, nesting them, and ordering by Self or Total. */
#pragma once

#include "ui/state.h"

/* Returns false for any other action. */
bool sorting_act(struct ui *ui, enum action action);
