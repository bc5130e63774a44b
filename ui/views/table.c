#include "ui/views/table.h"

#include "base/i18n.h"
#include "ui/scrolling.h"
#include "ui/views/table_draw.h"

/* A row starts unfolded if it has at least this share of what is shown. */
#define OPEN_GROUP_PERCENT 1.0
#define OPEN_FRAME_PERCENT 10.0
/* Branches with less than this share one line, unless the user has unfolded their caller. */
#define THIN_PERCENT 1.0

enum {
	ROWS_AT_THE_TOP = 64 /* or the lines of a taller terminal */
};

enum folding {
	FOLDING_AUTOMATIC,
	FOLDING_OPEN,
	FOLDING_CLOSED,
};

struct table {
	struct table_lines lines;
	enum folding all;
	struct u64map unfolded, folded; /* the ids of the rows for which the user has chosen */
	uint64_t just_unfolded; /* the id of a row whose children are being asked for, or 0 */
	bool unfolds_all_below;
	bool goes_to_end; /* once all rows have come */
};

static struct table *table_of(struct ui *ui)
{
	return display_state(ui, &table_display);
}

void table_fold_automatically(struct ui *ui)
{
	table_of(ui)->all = FOLDING_AUTOMATIC;
	u64map_deinit(&table_of(ui)->lines.tree.unfolded);
}

void table_ask_for_callers(struct ui *ui, struct query *query)
{
	const struct table *table = table_of(ui);

	if (table->all != FOLDING_OPEN && !table->unfolded.count)
		return;
	query->chains = CHAINS_OF_CALLERS;
	query->unfolded = table->all == FOLDING_OPEN ? NULL : &table->unfolded;
	query->least_chain_percent = table->all == FOLDING_OPEN ? 0.5 : 0;
}

void table_ask_for_visible_rows(struct ui *ui, const struct view_position *position,
				struct query *query)
{
	if (!position->cursor && !table_of(ui)->goes_to_end && !query->most_rows)
		query->most_rows = (size_t)MAX(LINES, ROWS_AT_THE_TOP);
}

/* Whether the result was cut short by the function above, and not by the user's own limit. */
static bool lacks_rows(const struct ui *ui)
{
	return ui->result->has_more_rows && !ui->base_query.most_rows;
}

static bool unfolds_into_callers(struct ui *ui, const struct row *row)
{
	return row->role == ROW_GROUP && ui->query.shape == SHAPE_LIST;
}

/* Whether the row is a thread that would just repeat its process, which is the row before it. */
static bool is_only_thread(const struct ui *ui, const struct row *row)
{
	return ui->query.shape == SHAPE_HIERARCHY && row->depth &&
	       row->keys.keys[row->depth] == KEY_TID && row[-1].depth < row->depth &&
	       row[-1].keys.keys[row->depth - 1] == KEY_TGID && row->facts.tid == row->facts.pid &&
	       row[-1].total.weight == row->total.weight &&
	       row[-1].total_before.weight == row->total_before.weight;
}

static bool is_unfolded(struct ui *ui, const struct row *row)
{
	struct table *table = table_of(ui);

	if (!row->has_children || u64map_get(&table->folded, row->id))
		return false;
	if (u64map_get(&table->unfolded, row->id) ||
	    u64map_get(&table->lines.tree.unfolded, row->id))
		return true;
	if (table->all != FOLDING_AUTOMATIC)
		return table->all == FOLDING_OPEN;
	if (is_only_thread(ui, row + 1) && !row[1].has_children)
		return false;
	const struct row *top = row;

	/* A chain of callers unfolds by its share of the row that it hangs from. */
	while (ui->query.chains && top->role == ROW_FRAME)
		top--;
	double whole =
		(double)(ui->query.chains ? top->total.weight : ui->result->window.matched.weight);

	return percent((double)row->total.weight, whole) >=
	       (row->role == ROW_GROUP ? OPEN_GROUP_PERCENT : OPEN_FRAME_PERCENT);
}

static void set_unfolded(struct table *table, const struct row *row, bool unfolded)
{
	u64map_remove(unfolded ? &table->folded : &table->unfolded, row->id);
	u64map_set(unfolded ? &table->unfolded : &table->folded, row->id, 1);
}

static const struct row *find_row(struct ui *ui, uint64_t id)
{
	vec_foreach(row, &ui->result->rows)
		if (row->id == id)
			return row;
	return NULL;
}

static void finish_unfolding(struct ui *ui)
{
	struct table *table = table_of(ui);
	const struct row *row = table->just_unfolded ? find_row(ui, table->just_unfolded) : NULL;

	table->just_unfolded = 0;
	if (!row)
		return;
	if (!row->has_children)
		ui_say(ui, _("There is nothing below this row."));
	for (const struct row *below = row + 1;
	     table->unfolds_all_below && below <= &vec_last(&ui->result->rows) &&
	     below->depth > row->depth;
	     below++) {
		set_unfolded(table, below, true);
		u64map_set(&table->lines.tree.unfolded, below->id, 1);
	}
}

static bool is_tree(const struct ui *ui)
{
	return ui->query.shape == SHAPE_TOP_DOWN || ui->query.shape == SHAPE_BOTTOM_UP;
}

/* Returns the last of the first `count` visible lines that is less deep, or NULL. */
static const struct row *find_parent(const struct table_lines *lines, size_t count, uint32_t depth)
{
	while (count && lines->visible.items[count - 1].tree.depth >= depth)
		count--;
	return count ? lines->visible.items[count - 1].tree.row : NULL;
}

/* In a comparison, a thin branch may be the one that has changed. */
static bool is_thin_branch(struct ui *ui, const struct tree_line *line)
{
	const struct table *table = table_of(ui);

	if (!is_tree(ui) || table->all != FOLDING_AUTOMATIC || ui->result->compared ||
	    !line->depth || line->chain_length || is_unfolded(ui, line->row) ||
	    percent((double)line->row->total.weight, (double)ui->result->window.matched.weight) >=
		    THIN_PERCENT)
		return false;
	const struct row *parent =
		find_parent(&table->lines, table->lines.visible.count, line->depth);

	return !u64map_get(&table->unfolded, parent->id);
}

static void add_line(struct ui *ui, const struct tree_line *line, bool has_cursor)
{
	struct table *table = table_of(ui);
	struct table_lines *lines = &table->lines;
	bool is_thin = is_thin_branch(ui, line);

	if (!is_thin || has_cursor || !vec_last(&lines->visible).thin_branches ||
	    vec_last(&lines->visible).tree.depth != line->depth) {
		/* A chain is one step, so the frame that it leads to comes with it. */
		bool leads_on = line->chain_length && table->all != FOLDING_CLOSED;

		vec_push(&lines->visible, { *line, leads_on || is_unfolded(ui, line->row) });
	}
	if (is_thin) {
		vec_last(&lines->visible).thin_branches++;
		amount_add(&vec_last(&lines->visible).thin_total, &line->row->total);
	}
}

/* The cursor starts at the top, unless the hot code would then be out of sight. */
static int first_cursor(struct ui *ui)
{
	const struct table_lines *lines = &table_of(ui)->lines;
	const struct tree_line *hot =
		ui->query.shape == SHAPE_TOP_DOWN ? tree_lines_find_hot(&lines->tree) : NULL;

	for (int index = MAX(0, ui->body.height - 1); hot && index < (int)lines->visible.count;
	     index++)
		if (lines->visible.items[index].tree.row == hot->row)
			return index;
	return 0;
}

static const struct table_line *line_at_cursor(struct ui *ui)
{
	const struct table_lines *lines = &table_of(ui)->lines;

	return lines->visible.count ? &lines->visible.items[lines->cursor] : NULL;
}

static const struct row *row_at_cursor(struct ui *ui)
{
	return line_at_cursor(ui) ? line_at_cursor(ui)->tree.row : NULL;
}

/* A line of several branches names none of them. */
static const struct row *named_row(struct ui *ui)
{
	return line_at_cursor(ui) && line_at_cursor(ui)->thin_branches < 2 ? row_at_cursor(ui)
									   : NULL;
}

static void follow_cursor(struct ui *ui)
{
	trail_position(&ui->trail)->cursor = row_at_cursor(ui) ? row_at_cursor(ui)->id : 0;
}

/* Any later query brings all rows, so a key waits for one only near the end of a short list. */
static void ask_for_more_rows(struct ui *ui)
{
	const struct table *table = table_of(ui);
	int below = (int)table->lines.visible.count - table->lines.cursor;

	ui->stale |= lacks_rows(ui) && (table->goes_to_end || below <= ui->body.height);
}

static bool take_move(struct ui *ui, enum action action)
{
	struct table *table = table_of(ui);

	if (action == ACTION_LAST && lacks_rows(ui)) {
		table->goes_to_end = true;
	} else if (move_cursor(action, &table->lines.cursor, (int)table->lines.visible.count,
			       MAX(1, ui->body.height - 2))) {
		follow_cursor(ui);
	} else {
		return false;
	}
	ask_for_more_rows(ui);
	return true;
}

static void arrange(struct ui *ui)
{
	struct table *table = table_of(ui);
	struct table_lines *lines = &table->lines;
	uint64_t cursor = trail_position(&ui->trail)->cursor;
	uint32_t hidden_below = UINT32_MAX;
	int found = -1;

	finish_unfolding(ui);
	tree_lines_build(&lines->tree, ui,
			 (struct tree_lines_request){ .folds_chains = is_tree(ui) &&
								      table->all != FOLDING_OPEN });
	lines->visible.count = 0;
	vec_foreach(line, &lines->tree.lines) {
		const struct row *row = line->row;

		if (line->depth > hidden_below || (is_only_thread(ui, row) && row->has_children))
			continue;
		if (cursor ? row->id == cursor : row->role == ROW_FOCUS)
			found = (int)lines->visible.count;
		add_line(ui, line, row->id == cursor);
		hidden_below = vec_last(&lines->visible).unfolded ? UINT32_MAX : line->depth;
	}
	lines->cursor = found >= 0 ? found
			: cursor   ? CLAMP(lines->cursor, 0, (int)lines->visible.count - 1)
				   : first_cursor(ui);
	ui->stale |= lacks_rows(ui) && ui->query.most_rows < (size_t)LINES; /* it has grown */
	if (table->goes_to_end && !lacks_rows(ui)) {
		take_move(ui, ACTION_LAST);
		table->goes_to_end = false;
	}
}

static bool hides_rows(const struct table_line *line)
{
	return !line->unfolded || line->tree.chain_length;
}

static void toggle_fold(struct ui *ui, bool all_below)
{
	struct table *table = table_of(ui);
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
	const struct table_line *line = line_at_cursor(ui);
	bool unfold = hides_rows(line);

	follow_cursor(ui);
	tree_lines_unfold_chain(&table->lines.tree, &line->tree);
	if (line->thin_branches > 1)
		row = find_parent(&table->lines, (size_t)table->lines.cursor, line->tree.depth);
	set_unfolded(table, row, unfold);
	/* A row's callers are only worked out once it is unfolded, so arrange() does the rest. */
	table->just_unfolded = unfold ? row->id : 0;
	table->unfolds_all_below = all_below;
	ui->stale = true;
}

static void fold_all(struct ui *ui, enum folding folding)
{
	struct table *table = table_of(ui);

	u64map_deinit(&table->folded);
	u64map_deinit(&table->unfolded);
	u64map_deinit(&table->lines.tree.unfolded);
	table->all = folding;
	ui->stale = true;
}

static bool act(struct ui *ui, enum action action)
{
	const struct row *row = row_at_cursor(ui);
	bool opens_branch = (action == ACTION_ENTER || action == ACTION_RIGHT) && row &&
			    row->role == ROW_FRAME && hides_rows(line_at_cursor(ui)) &&
			    (row->has_children || line_at_cursor(ui)->thin_branches > 1);

	if (take_move(ui, action))
		return true;
	if (opens_branch || action == ACTION_TOGGLE_FOLD || action == ACTION_UNFOLD_BELOW)
		toggle_fold(ui, action == ACTION_UNFOLD_BELOW);
	else if (action == ACTION_UNFOLD_ALL || action == ACTION_FOLD_ALL)
		fold_all(ui, action == ACTION_UNFOLD_ALL ? FOLDING_OPEN : FOLDING_CLOSED);
	else
		return false;
	return true;
}

static bool click(struct ui *ui, int line, int x)
{
	struct table *table = table_of(ui);
	int index = table->lines.top + line - 1;
	bool again = index == table->lines.cursor && trail_position(&ui->trail)->cursor;

	if (line < 1 || index >= (int)table->lines.visible.count)
		return false;
	table->lines.cursor = index;
	follow_cursor(ui);
	ask_for_more_rows(ui);
	return again;
}

static void draw(struct ui *ui)
{
	table_draw(ui, &table_of(ui)->lines);
}

static void release(void *state)
{
	struct table *table = state;

	tree_lines_deinit(&table->lines.tree);
	vec_free(&table->lines.visible);
	u64map_deinit(&table->folded);
	u64map_deinit(&table->unfolded);
}

const struct display table_display =
	DISPLAY(.state_size = sizeof(struct table), .release = release, .arrange = arrange,
		.draw = draw, .row = named_row, .act = act, .click = click);
