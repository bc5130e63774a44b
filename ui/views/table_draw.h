/* Fits a table's columns to the terminal, and draws its rows. */
#pragma once

#include "ui/state.h"

struct table_line {
	const struct row *row;
	bool unfolded;
};

/* The rows that are not hidden inside a folded one. */
struct table_lines {
	VEC(struct table_line) visible;
	int cursor, top;
};

/* Scrolls so that the cursor is in view, and draws. */
void table_draw(const struct ui *ui, struct table_lines *lines);
