/*
 * The line of bars under the header, which shows use over time under the present filter, and the
 * ruler below it. scale.h works out the columns, and ruler.h the marks.
 */
#pragma once

#include "ui/state.h"

/* The time that the timeline will cover once that window is shown. */
struct span timeline_span_for(const struct ui *ui, const struct engine_status *status,
			      struct span window);

/* Chooses the scale for a new result or a new size of the terminal. */
void timeline_arrange(struct ui *ui);

/* Returns the number of lines that it has taken. */
int timeline_draw(struct ui *ui, int y);

bool timeline_has_line(const struct ui *ui, int y);

/* A click centres the window on that time. A drag chooses the window's two ends. */
void timeline_press(struct ui *ui, int x);
void timeline_release(struct ui *ui, int x);
