/* All that surrounds a view: the header, the timeline, the trail and the last line. */
#pragma once

#include "ui/state.h"

/* Draws them, dropping lines as the screen gets lower, and sets the area that is left. */
void chrome_draw(struct ui *ui);

void timeline_draw(struct ui *ui, int y);

/* A click centres the window on that time; a drag chooses its two ends. */
void timeline_press(struct ui *ui, int x);
void timeline_release(struct ui *ui, int x);

/* The view whose name is at that column of the last line, as an action; or none. */
enum action footer_action_at(const struct ui *ui, int x);
