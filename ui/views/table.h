/*
 * The display of lists, hierarchies and trees: rows of columns, of which some can be unfolded. This
 * module decides which rows are visible and moves the cursor among them; table_draw.h draws them.
 */
#pragma once

#include "ui/view.h"

extern const struct display table_display;

/* Ends the effect of unfolding or folding everything. */
void table_fold_automatically(struct ui *ui);

/* A long list is costly to make each second, so it stays short until the cursor is moved. */
void table_ask_for_visible_rows(struct ui *ui, const struct view_position *position,
				struct query *query);

/* Has the query of a flat list give the callers of the rows that are unfolded. */
void table_ask_for_callers(struct ui *ui, struct query *query);
