/* The last line: a tab for each numbered view and some hints, or else the message. */
#pragma once

#include "ui/state.h"

/* It ends on line `y`. Returns the first line that it takes. */
int footer_draw(const struct ui *ui, int y);

/* Returns the view whose tab is at that column, or NULL. */
const struct view *footer_view_at(const struct ui *ui, int x);
