/* Draws the lanes of a result, between a time axis and a legend. */
#pragma once

#include "ui/state.h"

struct lane_cursor {
	int top, lane, column;
};

/* The columns of the screen that the threads' names take, and those that are left for the lanes. */
int lanes_margin(void);
int lanes_width(void);
/* The lines that the axis, the pointer and the legend leave for the lanes. It may be negative. */
int lanes_height(const struct ui *ui);

/* The columns around the cursor that have the same activity as its own. There must be a lane. */
struct lane_stretch {
	int from, to;
	struct span span;
	struct lane_cell cell;
};

struct lane_stretch lane_stretch_at(const struct result *result, struct lane_cursor cursor);

void lanes_draw(const struct ui *ui, struct lane_cursor *cursor);
