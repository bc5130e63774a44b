/* Draws an annotation: its columns, its loops, and the arrow of the jump at the cursor. */
#pragma once

#include "ui/state.h"

/* `top` is the first line to show. */
void annotation_draw(const struct ui *ui, int top, int cursor);
