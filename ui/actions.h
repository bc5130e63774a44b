/* What the keys do, beyond moving within a view. Each says why if it cannot act. */
#pragma once

#include "ui/state.h"

typedef void action_handler(struct ui *ui, enum action action);

void perform(struct ui *ui, enum action action);

/* The row at the cursor; or NULL, having said so. */
const struct row *require_row(struct ui *ui);

/* navigate.c */
action_handler switch_view, go_down, go_back, show_callers, annotate, invert_tree, zoom_to_task,
	zoom_to_code, edit_filter;

/* sorting.c */
action_handler choose_sort_keys, toggle_hierarchy, toggle_order;

/* travel.c */
action_handler freeze, move_in_time, go_live, find_spike, toggle_baseline, start_afresh,
	toggle_waits;

/* inform.c */
action_handler show_details, show_notices, show_help, save_view;

/* Completes the details dialog with what the engine knows by now. */
void details_fill(struct ui *ui);
