/* Draws the lines of a table, in the columns that table_layout.h chooses. */
#pragma once

#include "ui/views/table_layout.h"

/* Scrolls so that the cursor is in view, and draws. */
void table_draw(const struct ui *ui, struct table_lines *lines);
