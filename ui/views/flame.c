#include "ui/views/flame.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/shorten.h"
#include "ui/pen.h"
#include "ui/scrolling.h"
#include "ui/views/call_tree.h"

#include <math.h>

enum {
	MAX_LEVELS = 1 << 20
};

struct block {
	const struct row *row;
	int x, width, level;
};

struct flame {
	VEC(struct block) blocks; /* of the rows that are at least one column wide */
	size_t cursor;
	int top; /* the first level that is shown */
	struct buffer highlight;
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
	const struct row *end = ui->result->rows.items + ui->result->rows.count;
	double scale = COLS / MAX(1, (double)(root ? root->total.weight
						   : ui->result->window.matched.weight));
	VEC(double) next_x = { 0 }; /* by level */

	for (const struct row *row = root ? root : ui->result->rows.items;
	     row < end && (!root || row == root || row->depth > root->depth); row++) {
		size_t level = row->depth - (root ? root->depth : 0);

		vec_extend(&next_x, level + 2);
		double from = next_x.items[level], to = from + (double)row->total.weight * scale;

		next_x.items[level] = to;
		next_x.items[level + 1] = from;
		if (lround(to) > lround(from))
			vec_push(&flame->blocks, { row, (int)lround(from),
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

static void arrange(struct ui *ui)
{
	struct flame *flame = flame_of(ui);

	flame->blocks.count = 0;
	if (ui->result->rows.count)
		place_blocks(ui, find_root(ui));
	const struct block *cursor = widest_at(flame, 0, 0, COLS);

	vec_foreach(block, &flame->blocks)
		if (block->row->id == trail_position(&ui->trail)->cursor)
			cursor = block;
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

	return flame->highlight.length && text_matches(row->facts.symbol, flame->highlight.bytes);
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

static void draw_caption(struct ui *ui)
{
	struct flame *flame = flame_of(ui);
	struct pen pen = pen_for_line(&ui->theme, ui->body.top);
	auto_buffer struct buffer text = { 0 }, fitted = { 0 };
	const struct row *row = row_at_cursor(ui);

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
	label_key(&text, row, KEY_DSO);
	pen_printf(&pen, A_NORMAL, "%s  ", text.bytes);
	shorten_function(&fitted, &row->facts, pen_room(&pen), ui->theme.ellipsis);
	pen_write(&pen, buffer_text(&fitted), A_BOLD);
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

static void draw_block(struct ui *ui, const struct block *block)
{
	struct flame *flame = flame_of(ui);
	struct pen pen = pen_for_line(&ui->theme, ui->body.top + 1 + block->level - flame->top);
	auto_buffer struct buffer fitted = { 0 };

	buffer_add(&fitted, "|");
	if (block->width > 2)
		shorten_function(&fitted, &block->row->facts, block->width - 1, ui->theme.ellipsis);
	pen.x = block->x;
	pen_write_left(&pen, fitted.bytes, block->width, block_style(ui, block));
}

static void draw(struct ui *ui)
{
	struct flame *flame = flame_of(ui);
	int page = ui->body.height - 1, levels = 0;

	draw_caption(ui);
	if (!flame->blocks.count || page < 1)
		return;
	vec_foreach(block, &flame->blocks)
		levels = MAX(levels, block->level + 1);
	/* A few levels below the cursor stay in view, since the user mostly moves down. */
	int level = flame->blocks.items[flame->cursor].level;

	flame->top = scroll_to_cursor(flame->top, level + page / 3, levels, page);
	flame->top = MIN(flame->top, level);
	vec_foreach(block, &flame->blocks)
		if (block->level >= flame->top && block->level < flame->top + page)
			draw_block(ui, block);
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
	view_go_to_function(ui, position, row->facts.symbol);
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
	else
		return false;
	return true;
}

static void set_highlight(struct ui *ui, enum dialog_event event)
{
	struct flame *flame = flame_of(ui);
	auto_free char *text = dialog_input(&ui->dialog, event);

	buffer_truncate(&flame->highlight, 0);
	buffer_add(&flame->highlight, text);
}

static bool act(struct ui *ui, enum action action)
{
	struct flame *flame = flame_of(ui);

	if (action == ACTION_FILTER)
		dialog_open_prompt(&ui->dialog, _("Highlight: "), buffer_text(&flame->highlight),
				   set_highlight);
	else if (action == ACTION_BACK && flame->highlight.length)
		buffer_truncate(&flame->highlight, 0);
	else if (action >= ACTION_TOGGLE_FOLD && action <= ACTION_FOLD_ALL)
		ui_say(ui, _("The flame graph has nothing to fold. Enter zooms into a frame."));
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
