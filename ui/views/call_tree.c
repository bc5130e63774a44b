#include "ui/views/call_tree.h"

#include "base/i18n.h"
#include "ui/views/table.h"

/* A thinner branch than this would not get one column of a flame graph on the widest terminal. */
#define LEAST_BRANCH_PERCENT 0.02

/* The level changes the ids of all rows, so it stays as it is once the user has chosen one. */
static enum process_level choose_process_level(const struct view_position *position)
{
	if (position->bottom_up)
		return PROCESS_LEVEL_NONE;
	if (!position->cursor && !position->root)
		return PROCESS_LEVEL_IF_SEVERAL;
	return position->has_process_level ? PROCESS_LEVEL_ALWAYS : PROCESS_LEVEL_NONE;
}

void call_tree_shape_query(struct ui *ui, const struct view_position *position, struct query *query)
{
	query->shape = position->bottom_up ? SHAPE_BOTTOM_UP : SHAPE_TOP_DOWN;
	query->process_level = choose_process_level(position);
	query->order = ORDER_BY_TOTAL;
	query->totals = true;
	query->most_rows = 0;
	query->least_percent = MAX(query->least_percent, LEAST_BRANCH_PERCENT);
	query->least_of_shown = true;
}

bool call_tree_act(struct ui *ui, enum action action)
{
	struct view_position *position = trail_position(&ui->trail);

	if (action != ACTION_INVERT)
		return false;
	position->bottom_up = !position->bottom_up;
	position->cursor = position->root = 0;
	ui->stale = true;
	return true;
}

/* Pressing the view's key again turns the tree. */
static void open_tree(struct ui *ui, const struct view *view)
{
	if (ui->view == view) {
		call_tree_act(ui, ACTION_INVERT);
		return;
	}
	table_fold_automatically(ui);
	trail_go(&ui->trail, (struct view_position){ view }, NULL);
}

const struct view call_tree_view =
	VIEW(.key = '4', .title = N_("Tree"), .help = N_("call tree"), .hints = row_hints,
	     .needs_stacks = true, .level = KEY_COUNT, .open = open_tree,
	     .shape_query = call_tree_shape_query, .act = call_tree_act, .display = &table_display);
