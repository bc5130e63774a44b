/* The lines of text above the view. */
#pragma once

#include "ui/state.h"

/* What is sampled and how, the time, and whether the screen is live. */
void header_draw_subject(const struct ui *ui, int y);

/* The window's totals, and how many notices there are. */
void header_draw_summary(const struct ui *ui, int y);

/* The zooms and filters that are in force, and whether a query is taking long. */
void header_draw_trail(const struct ui *ui, int y);
