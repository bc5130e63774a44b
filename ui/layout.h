/* Divides the terminal among the header, the timeline, the view or dialog, and the footer. */
#pragma once

#include "ui/state.h"

/* Draws everything into ncurses' buffer. On a low terminal the less important lines are left out.
 */
void layout_draw(struct ui *ui);
