/* The line of bars under the header, which shows use over time under the present filter. */
#pragma once

#include "ui/state.h"

void timeline_draw(struct ui *ui, int y);

/* A click centres the window on that time. A drag chooses the window's two ends. */
void timeline_press(struct ui *ui, int x);
void timeline_release(struct ui *ui, int x);
