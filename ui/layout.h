/* Divides the terminal among the header, the timeline, the view or dialog, and the footer. */
#pragma once

#include "ui/state.h"

/* Draws everything into ncurses' buffer. A short terminal loses the less important lines. */
void layout_draw(struct ui *ui);
