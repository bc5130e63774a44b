/* Lists, hierarchies and trees: which rows are visible, and the cursor among them. */
#include "ui/view.h"

#include "base/i18n.h"
#include "base/number.h"

/* Rows start unfolded from these shares of what is shown. */
#define OPEN_GROUP_PERCENT 1.0
#define OPEN_FRAME_PERCENT 10.0

static bool unfolds_into_callers(const struct ui *ui, const struct row *row)
{
	return row->role == ROW_GROUP && ui->query.shape == SHAPE_LIST;
}

/* A process whose only thread would repeat its row. */
static bool is_lone_leader(const struct ui *ui, const struct row *row)
{
	return ui->query.shape == SHAPE_HIERARCHY && row->keys.keys[row->depth] == KEY_TGID &&
	       row[1].keys.keys[row->depth + 1] == KEY_TID && row[1].facts.tid == row->facts.pid &&
	       row[1].self.weight == row->self.weight && !row[1].has_children;
}

bool list_is_unfolded(const struct ui *ui, const struct row *row)
{
	const struct list_state *list = &ui->list;

	if (!row->has_children || u64map_get(&list->folded, row->id))
		return false;
	if (u64map_get(&list->unfolded, row->id))
		return true;
	if (list->all != FOLDING_AUTOMATIC)
		return list->all == FOLDING_OPEN;
	if (is_lone_leader(ui, row))
		return false;
	const struct row *top = row;

	/* A chain of callers opens by the share of its own row, however small that is. */
	while (ui->query.chains && top->role == ROW_FRAME)
		top--;
	double whole =
		(double)(ui->query.chains ? top->total.weight : ui->result->window.matched.weight);

	return percent((double)row->total.weight, whole) >=
	       (row->role == ROW_GROUP ? OPEN_GROUP_PERCENT : OPEN_FRAME_PERCENT);
}

static void arrange(struct ui *ui)
{
	struct list_state *list = &ui->list;
	uint64_t cursor = trail_position(&ui->trail)->cursor;
	uint32_t hidden_below = UINT32_MAX;
	int found = -1;

	list->visible.count = 0;
	vec_foreach(row, &ui->result->rows) {
		if (row->depth > hidden_below)
			continue;
		if (cursor ? row->id == cursor : row->role == ROW_FOCUS)
			found = (int)list->visible.count;
		vec_push(&list->visible, row);
		hidden_below = list_is_unfolded(ui, row) ? UINT32_MAX : row->depth;
	}
	list->cursor = found >= 0 ? found
		       : cursor   ? CLAMP(list->cursor, 0, (int)list->visible.count - 1)
				  : 0;
}

static const struct row *row_at_cursor(const struct ui *ui)
{
	return ui->list.visible.count ? ui->list.visible.items[ui->list.cursor] : NULL;
}

static void follow_cursor(struct ui *ui)
{
	trail_position(&ui->trail)->cursor = row_at_cursor(ui) ? row_at_cursor(ui)->id : 0;
}

static void set_unfolded(struct list_state *list, const struct row *row, bool unfolded)
{
	u64map_remove(unfolded ? &list->folded : &list->unfolded, row->id);
	u64map_set(unfolded ? &list->unfolded : &list->folded, row->id, 1);
}

static const struct row *find_row(const struct ui *ui, uint64_t id)
{
	vec_foreach(row, &ui->result->rows)
		if (row->id == id)
			return row;
	return NULL;
}

static void toggle_fold(struct ui *ui, bool all_below)
{
	const struct row *row = row_at_cursor(ui);

	if (row && unfolds_into_callers(ui, row) && !ui->status.stacks) {
		ui_say(ui,
		       _("A row unfolds into its callers, but this run takes no stacks (--call-graph none)."));
		return;
	}
	if (!row) {
		ui_say(ui, _("There is no row yet."));
		return;
	}
	uint64_t id = row->id;
	bool unfold = !list_is_unfolded(ui, row);

	follow_cursor(ui);
	set_unfolded(&ui->list, row, unfold);
	ui_refresh(ui); /* its callers are worked out only now */
	row = find_row(ui, id);
	if (row && unfold && !row->has_children)
		ui_say(ui, _("There is nothing below this row."));
	for (const struct row *below = row; row && unfold && all_below &&
					    below < &vec_last(&ui->result->rows) &&
					    (++below)->depth > row->depth;)
		set_unfolded(&ui->list, below, true);
	arrange(ui);
}

static void fold_all(struct ui *ui, enum folding folding)
{
	u64map_deinit(&ui->list.folded);
	u64map_deinit(&ui->list.unfolded);
	ui->list.all = folding;
	ui->stale = true;
}

static bool act(struct ui *ui, enum action action)
{
	struct list_state *list = &ui->list;
	const struct row *row = row_at_cursor(ui);
	bool opens_branch = (action == ACTION_ENTER || action == ACTION_RIGHT) && row &&
			    row->role == ROW_FRAME && row->has_children &&
			    !list_is_unfolded(ui, row);

	if (move_cursor(action, &list->cursor, (int)list->visible.count,
			MAX(1, ui->body.height - 2)))
		follow_cursor(ui);
	else if (opens_branch || action == ACTION_TOGGLE_FOLD || action == ACTION_UNFOLD_BELOW)
		toggle_fold(ui, action == ACTION_UNFOLD_BELOW);
	else if (action == ACTION_UNFOLD_ALL || action == ACTION_FOLD_ALL)
		fold_all(ui, action == ACTION_UNFOLD_ALL ? FOLDING_OPEN : FOLDING_CLOSED);
	else
		return false;
	return true;
}

static bool click(struct ui *ui, int line, int x)
{
	int index = ui->list.top + line - 1;
	bool again = index == ui->list.cursor && trail_position(&ui->trail)->cursor;

	if (line < 1 || index >= (int)ui->list.visible.count)
		return false;
	ui->list.cursor = index;
	follow_cursor(ui);
	return again;
}

const struct view list_view = { arrange, list_draw, row_at_cursor, act, click };
