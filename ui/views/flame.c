#include "ui/views/flame.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/shorten.h"
#include "ui/pen.h"
#include "ui/scrolling.h"
#include "ui/views/call_tree.h"
#include "ui/views/tree_lines.h"

#include <math.h>

enum {
	MAX_LEVELS = 1 << 20
};

struct block {
	const struct tree_line *line;
	const struct row *row; /* that line's */
	int x, width, level;
};

struct flame {
	struct tree_lines tree;
	VEC(struct block) blocks; /* of the rows that are at least one column wide */
	size_t cursor;
	int top; /* the first level that is shown */
	struct buffer highlight;
	bool unfolds_all;
};

static const struct display flame_display;

static struct flame *flame_of(struct ui *ui)
{
	return display_state(ui, &flame_display);
}

static const struct row *find_root(struct ui *ui)
{
	vec_foreach(row, &ui->result->rows)
		if (row->id == trail_position(&ui->trail)->root && row->total.weight)
			return row;
	return NULL;
}

static void place_blocks(struct ui *ui, const struct row *root)
{
	struct flame *flame = flame_of(ui);
	double scale = COLS / MAX(1, (double)(root ? root->total.weight
						   : ui->result->window.matched.weight));
	VEC(double) next_x = { 0 }; /* by level */

	tree_lines_build(
		&flame->tree, ui,
		(struct tree_lines_request){ root, flame->highlight.bytes, !flame->unfolds_all });
	vec_foreach(line, &flame->tree.lines) {
		const struct row *row = line->row;
		size_t level = line->depth;

		vec_extend(&next_x, level + 2);
		double from = next_x.items[level], to = from + (double)row->total.weight * scale;

		next_x.items[level] = to;
		next_x.items[level + 1] = from;
		if (lround(to) > lround(from))
			vec_push(&flame->blocks, { line, row, (int)lround(from),
						   (int)(lround(to) - lround(from)), (int)level });
	}
	vec_free(&next_x);
}

/* Returns the widest block of a level that overlaps the columns `from` to `to`, or NULL. */
static const struct block *widest_at(const struct flame *flame, int level, int from, int to)
{
	const struct block *widest = NULL;

	vec_foreach(block, &flame->blocks)
		if (block->level == level && block->x < to && block->x + block->width > from &&
		    (!widest || block->width > widest->width))
			widest = block;
	return widest;
}

/* The cursor starts at the root, unless the hot code would then be out of sight. */
static const struct block *first_cursor(struct ui *ui)
{
	struct flame *flame = flame_of(ui);
	const struct tree_line *hot = tree_lines_find_hot(&flame->tree);
	int page = ui->body.height - 1;

	flame->top = 0;
	vec_foreach(block, &flame->blocks) {
		if (block->line == hot && block->level >= page) {
			flame->top = MIN(block->level + 2 - page, block->level);
			return widest_at(flame, flame->top, block->x, block->x + block->width);
		}
	}
	return widest_at(flame, 0, 0, COLS);
}

static void arrange(struct ui *ui)
{
	struct flame *flame = flame_of(ui);

	flame->blocks.count = 0;
	place_blocks(ui, find_root(ui));
	const struct block *cursor = NULL;

	vec_foreach(block, &flame->blocks)
		if (block->row->id == trail_position(&ui->trail)->cursor)
			cursor = block;
	if (!cursor)
		cursor = first_cursor(ui);
	flame->cursor = cursor ? (size_t)(cursor - flame->blocks.items) : 0;
}

static const struct row *row_at_cursor(struct ui *ui)
{
	struct flame *flame = flame_of(ui);

	return flame->blocks.count ? flame->blocks.items[flame->cursor].row : NULL;
}

static bool is_highlighted(struct ui *ui, const struct row *row)
{
	struct flame *flame = flame_of(ui);

	return flame->highlight.length && row->role == ROW_FRAME &&
	       text_matches(row->facts.symbol, flame->highlight.bytes);
}

/* A sample counts once, however many of its frames match. */
static double highlighted_share(struct ui *ui)
{
	uint32_t counted_below = UINT32_MAX;
	struct amount sum = { 0 };

	vec_foreach(row, &ui->result->rows) {
		if (row->depth > counted_below)
			continue;
		counted_below = is_highlighted(ui, row) ? row->depth : UINT32_MAX;
		if (is_highlighted(ui, row))
			amount_add(&sum, &row->total);
	}
	return result_percent(ui->result, &sum);
}

static void fit_name(struct buffer *out, const struct ui *ui, const struct row *row, int columns)
{
	auto_buffer struct buffer label = { 0 };

	if (row->role == ROW_FRAME) {
		shorten_function(out, &row->facts, columns, ui->theme.ellipsis);
		return;
	}
	label_key(&label, row, row->keys.keys[0]);
	shorten_task(out, buffer_text(&label), columns, ui->theme.ellipsis);
}

static void draw_caption(struct ui *ui, int levels_below)
{
	struct flame *flame = flame_of(ui);
	struct pen pen = pen_for_line(&ui->theme, ui->body.top);
	auto_buffer struct buffer text = { 0 }, fitted = { 0 };
	const struct row *row = row_at_cursor(ui);

	pen_mark_hidden(&pen, flame->top, levels_below);
	if (flame->highlight.length) {
		buffer_add(&text, "  /");
		text_clean(&text, flame->highlight.bytes);
		buffer_printf(&text, _(" matches %.1f%%"), highlighted_share(ui));
		pen_write_last(&pen, text.bytes, A_BOLD);
		buffer_truncate(&text, 0);
	}
	if (!row)
		return;
	buffer_printf(&text, _("total %.1f%%  self %.1f%%  "),
		      result_percent(ui->result, &row->total),
		      result_percent(ui->result, &row->self));
	if (ui->result->compared) {
		label_rate(&text, ui->result, row_change(ui->result, &ui->query, row).rate, true);
		buffer_add(&text, "  ");
	}
	pen_write(&pen, text.bytes, A_NORMAL);
	fit_name(&fitted, ui, row, pen_room(&pen));
	buffer_truncate(&text, 0);
	uint32_t chain_length = flame->blocks.items[flame->cursor].line->chain_length;

	if (row->role == ROW_FRAME && !chain_length)
		label_key(&text, row, KEY_DSO);
	if (text.length &&
	    text_width(text.bytes) + 2 + text_width(buffer_text(&fitted)) <= pen_room(&pen))
		pen_printf(&pen, A_NORMAL, "%s  ", text.bytes);
	pen_write(&pen, buffer_text(&fitted), A_BOLD);
	if (chain_length)
		pen_printf(&pen, A_NORMAL, _(" and %u more; + unfolds them"), chain_length - 1);
}

static attr_t block_style(struct ui *ui, const struct block *block)
{
	struct flame *flame = flame_of(ui);

	if (block == &flame->blocks.items[flame->cursor])
		return A_REVERSE | A_BOLD;
	if (is_highlighted(ui, block->row))
		return theme_flame_match(&ui->theme);
	if (ui->result->compared)
		return theme_flame_change(&ui->theme,
					  row_change(ui->result, &ui->query, block->row));
	return theme_flame(&ui->theme, block->row);
}

/* `goes_on` says that it has callees beyond the edge of the screen. */
static void draw_block(struct ui *ui, const struct block *block, bool goes_on)
{
	struct flame *flame = flame_of(ui);
	struct pen pen = pen_for_line(&ui->theme, ui->body.top + 1 + block->level - flame->top);
	auto_buffer struct buffer fitted = { 0 };

	buffer_add(&fitted, goes_on ? ui->theme.down : "|");
	if (block->width > 2 && block->line->chain_length)
		tree_lines_label_chain(&fitted, &flame->tree, ui, block->line, block->width - 1);
	else if (block->width > 2)
		fit_name(&fitted, ui, block->row, block->width - 1);
	pen.x = block->x;
	pen_write_left(&pen, fitted.bytes, block->width, block_style(ui, block));
}

static void draw(struct ui *ui)
{
	struct flame *flame = flame_of(ui);
	int page = ui->body.height - 1, levels = 0;

	if (!flame->blocks.count || page < 1) {
		draw_caption(ui, 0);
		return;
	}
	vec_foreach(block, &flame->blocks)
		levels = MAX(levels, block->level + 1);
	/* A few levels below the cursor stay in view, since the user mostly moves down. */
	int level = flame->blocks.items[flame->cursor].level;

	flame->top = scroll_to_cursor(flame->top, level + page / 3, levels, page);
	flame->top = MIN(flame->top, level);
	int end = flame->top + page;

	draw_caption(ui, levels - end);
	vec_foreach(block, &flame->blocks)
		if (block->level >= flame->top && block->level < end)
			draw_block(ui, block,
				   block->level == end - 1 && block < &vec_last(&flame->blocks) &&
					   block[1].level == end);
}

static void select_block(struct ui *ui, const struct block *block)
{
	struct flame *flame = flame_of(ui);

	flame->cursor = (size_t)(block - flame->blocks.items);
	trail_position(&ui->trail)->cursor = block->row->id;
}

static void move_vertically(struct ui *ui, int levels)
{
	struct flame *flame = flame_of(ui);

	for (int step = levels < 0 ? -1 : 1; levels; levels -= step) {
		const struct block *from = &flame->blocks.items[flame->cursor];
		const struct block *to =
			widest_at(flame, from->level + step, from->x, from->x + from->width);

		if (!to)
			return;
		select_block(ui, to);
	}
}

static void move_sideways(struct ui *ui, ptrdiff_t step)
{
	struct flame *flame = flame_of(ui);
	const struct block *blocks = flame->blocks.items;
	ptrdiff_t from = (ptrdiff_t)flame->cursor;

	for (ptrdiff_t at = from + step; at >= 0 && at < (ptrdiff_t)flame->blocks.count;
	     at += step) {
		if (blocks[at].level == blocks[from].level) {
			select_block(ui, &blocks[at]);
			return;
		}
	}
}

static void zoom(struct ui *ui, const struct row *row)
{
	struct view_position position = *trail_position(&ui->trail);

	if (position.root == row->id) {
		ui_say(ui, _("This frame fills the graph already. Esc zooms out."));
		return;
	}
	position.root = position.cursor = row->id;
	view_go_to_function(ui, position,
			    row->role == ROW_FRAME ? row->facts.symbol : row->facts.process_name);
	arrange(ui);
}

static void unfold_chain(struct ui *ui)
{
	struct flame *flame = flame_of(ui);
	const struct block *block = &flame->blocks.items[flame->cursor];

	if (!block->line->chain_length) {
		ui_say(ui,
		       _("This is no folded chain. Enter zooms into a frame, and C folds all chains."));
		return;
	}
	select_block(ui, block);
	tree_lines_unfold_chain(&flame->tree, block->line);
	arrange(ui);
}

static void fold_all_chains(struct ui *ui, bool fold)
{
	struct flame *flame = flame_of(ui);

	flame->unfolds_all = !fold;
	u64map_deinit(&flame->tree.unfolded);
	arrange(ui);
}

static bool act_on_cursor(struct ui *ui, enum action action)
{
	int level = MAX_LEVELS / 2;

	if (move_cursor(action, &level, MAX_LEVELS, MAX(1, ui->body.height - 2)))
		move_vertically(ui, level - MAX_LEVELS / 2);
	else if (action == ACTION_LEFT || action == ACTION_RIGHT)
		move_sideways(ui, action == ACTION_LEFT ? -1 : 1);
	else if (action == ACTION_ENTER)
		zoom(ui, row_at_cursor(ui));
	else if (action == ACTION_TOGGLE_FOLD || action == ACTION_UNFOLD_BELOW)
		unfold_chain(ui);
	else
		return false;
	return true;
}

static void set_highlight(struct ui *ui, const char *text)
{
	struct flame *flame = flame_of(ui);

	buffer_truncate(&flame->highlight, 0);
	buffer_add(&flame->highlight, text);
	arrange(ui);
}

static void take_highlight(struct ui *ui, enum dialog_event event)
{
	auto_free char *text = dialog_input(&ui->dialog, event);

	set_highlight(ui, text);
}

static bool act(struct ui *ui, enum action action)
{
	struct flame *flame = flame_of(ui);

	if (action == ACTION_FILTER)
		dialog_open_prompt(&ui->dialog, _("Highlight: "), buffer_text(&flame->highlight),
				   take_highlight);
	else if (action == ACTION_BACK && flame->highlight.length)
		set_highlight(ui, "");
	else if (action == ACTION_UNFOLD_ALL || action == ACTION_FOLD_ALL)
		fold_all_chains(ui, action == ACTION_FOLD_ALL);
	else
		return row_at_cursor(ui) && act_on_cursor(ui, action);
	return true;
}

static bool click(struct ui *ui, int line, int x)
{
	struct flame *flame = flame_of(ui);
	const struct block *block = line ? widest_at(flame, flame->top + line - 1, x, x + 1) : NULL;
	bool again = block && block->row->id == trail_position(&ui->trail)->cursor;

	if (block)
		select_block(ui, block);
	return again;
}

static void release(void *state)
{
	struct flame *flame = state;

	tree_lines_deinit(&flame->tree);
	vec_free(&flame->blocks);
	buffer_deinit(&flame->highlight);
}

static const struct display flame_display =
	DISPLAY(.state_size = sizeof(struct flame), .release = release, .arrange = arrange,
		.draw = draw, .row = row_at_cursor, .act = act, .click = click);

static void open_flame(struct ui *ui, const struct view *view)
{
	trail_go(&ui->trail, (struct view_position){ view }, NULL);
}

static void shape_query(struct ui *ui, const struct view_position *position, struct query *query)
{
	call_tree_shape_query(ui, position, query);
	query->order = ORDER_BY_NAME;
}

const struct view flame_view =
	VIEW(.key = '5', .title = N_("Flame"), .help = N_("flame graph"), .hints = row_hints,
	     .needs_stacks = true, .level = KEY_COUNT, .open = open_flame,
	     .shape_query = shape_query, .act = call_tree_act, .display = &flame_display);
