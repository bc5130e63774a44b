/* The call tree, top-down or bottom-up. The flame graph draws the same tree in another way. */
#pragma once

#include "ui/view.h"

extern const struct view call_tree_view;

void call_tree_shape_query(struct ui *ui, const struct view_position *position,
			   struct query *query);

/* Takes the action that turns the tree the other way up. */
bool call_tree_act(struct ui *ui, enum action action);
