#include "ui/views/lanes.h"

#include "base/i18n.h"
#include "report/time_labels.h"
#include "ui/scrolling.h"
#include "ui/slices.h"
#include "ui/time_actions.h"
#include "ui/views/lanes_draw.h"
#include "ui/views/lists.h"

struct lanes_state {
	struct lane_cursor cursor;
	uint64_t thread; /* that the cursor follows; or 0 */
	uint64_t time;   /* likewise, while the window is pinned */
	struct row row;  /* for the keys that act on one */
};

static const struct display lanes_display;

static struct lanes_state *state_of(struct ui *ui)
{
	return display_state(ui, &lanes_display);
}

static void arrange(struct ui *ui)
{
	struct lanes_state *state = state_of(ui);
	const struct lanes *lanes = &ui->result->lanes;
	struct span window = ui->result->window.span;
	int columns = (int)MAX(lanes->columns, 1);

	ui->stale |= lanes->columns && (int)lanes->columns != lanes_width();
	state->cursor.lane = CLAMP(state->cursor.lane, 0, (int)lanes->all.count - 1);
	vec_foreach(lane, &lanes->all)
		if (lane->facts.thread == state->thread)
			state->cursor.lane = (int)(lane - lanes->all.items);
	if (time_window_is_live(&ui->window))
		state->cursor.column = columns - 1;
	else if (state->time < window.from || state->time >= window.to)
		state->cursor.column = columns / 2;
	else
		state->cursor.column = (int)((double)(state->time - window.from) * columns /
					     (double)span_length(window));
}

static const struct row *row_at_cursor(struct ui *ui)
{
	struct lanes_state *state = state_of(ui);

	if (!ui->result->lanes.all.count)
		return NULL;
	state->row = (struct row){ .keys = { { KEY_TID }, 1 },
				   .facts = ui->result->lanes.all.items[state->cursor.lane].facts };
	return &state->row;
}

static uint64_t time_at(const struct ui *ui, int column)
{
	struct span span =
		lane_column(ui->result->window.span, ui->result->lanes.columns, (size_t)column);

	return span_middle(span);
}

/* Pins a window of that length, as near to that start as the run allows. */
static void show_from(struct ui *ui, int64_t from, uint64_t length)
{
	uint64_t end = MAX(ui->status.now, ui->result->window.span.to);
	uint64_t start = MIN((uint64_t)MAX(from, 0), subtract_or_zero(end, length));

	time_window_choose_exactly(&ui->window, (struct span){ start, MIN(start + length, end) });
	ui->stale = true;
}

/* The lanes must stand still under the cursor. Beyond their ends, they move along. */
static void move_to_column(struct ui *ui, int column)
{
	struct span window = ui->result->window.span;
	int64_t half = (int64_t)span_length(window) / 2;
	int last = (int)ui->result->lanes.columns - 1;

	state_of(ui)->time = time_at(ui, CLAMP(column, 0, last));
	show_from(ui,
		  (int64_t)window.from + (column < 0      ? -half
					  : column > last ? half
							  : 0),
		  span_length(window));
}

static void move_window(struct ui *ui, bool earlier)
{
	struct span window = ui->result->window.span;
	int64_t step = (int64_t)span_length(window) / (earlier ? -2 : 2);

	if (!earlier && window.to >= ui->status.closed_until)
		go_live(ui, ACTION_LIVE);
	else
		show_from(ui, (int64_t)window.from + step, span_length(window));
	ui->stale = true;
}

/* The time at the cursor goes to the middle. */
static void zoom(struct ui *ui, bool wider)
{
	static const uint64_t lengths[] = {
		10 * MILLISECOND,
		20 * MILLISECOND,
		50 * MILLISECOND,
		100 * MILLISECOND,
		200 * MILLISECOND,
		500 * MILLISECOND,
		SECOND,
		2 * SECOND,
		5 * SECOND,
		10 * SECOND,
		20 * SECOND,
		30 * SECOND,
		MINUTE,
		2 * MINUTE,
	};
	struct lanes_state *state = state_of(ui);
	uint64_t now = span_length(ui->result->window.span);
	uint64_t length = next_length(lengths, COUNT_OF(lengths), now, wider);

	if (!length) {
		ui_say(ui, _("The lanes are from 10 ms to two minutes long."));
		return;
	}
	state->time = time_at(ui, state->cursor.column);
	show_from(ui, (int64_t)state->time - (int64_t)length / 2, length);
}

/* Shows the stacks of the stretch at the cursor. Esc comes back to the lanes as they are now. */
static void choose_stretch(struct ui *ui)
{
	const struct row *row = view_require_row(ui);

	if (!row)
		return;
	struct lane_stretch stretch = lane_stretch_at(ui->result, state_of(ui)->cursor);
	struct crumb *own = &vec_last(&ui->trail.crumbs);
	auto_buffer struct buffer length = { 0 };

	own->restores_window = true;
	own->window = ui->window.pinned;
	bool has_zoomed = trail_zoom(&ui->trail, row, KEY_TID);

	label_duration(&length, span_length(stretch.span));
	trail_go(&ui->trail, (struct view_position){ &functions_view }, length.bytes);
	vec_last(&ui->trail.crumbs).is_joined = has_zoomed;
	time_window_choose_exactly(&ui->window, ui->status.is_stored
							? slices_nearest(ui->result, stretch.span)
							: stretch.span);
	if (stretch.cell.fill == LANE_IDLE)
		ui->base_query.filter.hide_idle_waits = false;
	if (stretch.cell.fill == LANE_IDLE || stretch.cell.reason)
		ui->base_query.measure = MEASURE_WAITS;
	else if (stretch.cell.fill >= LANE_PARTLY && ui->status.event_count && ui->keeps_watching)
		ui->base_query.measure = MEASURE_SAMPLES;
	ui->stale = true;
}

/* A store has no exact windows, so its lanes move and zoom by whole slices, as any view does. */
static bool act_in_store(struct ui *ui, enum action action)
{
	struct lanes_state *state = state_of(ui);
	int column = state->cursor.column + (action == ACTION_RIGHT) - (action == ACTION_LEFT);
	int last = (int)ui->result->lanes.columns - 1;
	bool resizes = action == ACTION_NARROWER || action == ACTION_WIDER;

	if (action != ACTION_LEFT && action != ACTION_RIGHT && !resizes)
		return false;
	state->time = time_at(ui, CLAMP(column, 0, last));
	ui->window.pinned = ui->result->window.span;
	if (resizes) {
		move_in_time(ui, action);
		time_window_centre(&ui->window, ui->result, state->time);
	} else if (column < 0 || column > last) {
		move_window_by(ui, 0, column < 0);
	}
	ui->stale = true;
	return true;
}

static bool act_in_time(struct ui *ui, enum action action)
{
	int column = state_of(ui)->cursor.column;

	if (!span_length(ui->result->window.span) || !ui->result->lanes.columns)
		return false;
	if (ui->status.is_stored)
		return act_in_store(ui, action);
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		move_to_column(ui, action == ACTION_LEFT ? column - 1 : column + 1);
	else if (action == ACTION_NARROWER || action == ACTION_WIDER)
		zoom(ui, action == ACTION_WIDER);
	else if ((action == ACTION_EARLIER || action == ACTION_LATER) &&
		 !time_window_is_live(&ui->window))
		move_window(ui, action == ACTION_EARLIER);
	else
		return false;
	return true;
}

static bool act(struct ui *ui, enum action action)
{
	struct lanes_state *state = state_of(ui);
	bool has_moved = move_cursor(action, &state->cursor.lane, (int)ui->result->lanes.all.count,
				     MAX(1, lanes_height(ui)));

	/* From the first key on, the cursor stays with its thread when the lanes change places. */
	if (row_at_cursor(ui))
		state->thread = state->row.facts.thread;
	if (action == ACTION_ENTER)
		choose_stretch(ui);
	else if (action == ACTION_DETAILS)
		ui_say(ui, _("Enter shows the stacks of the stretch at the cursor."));
	else
		return has_moved || act_in_time(ui, action);
	return true;
}

static bool click(struct ui *ui, int line, int x)
{
	struct lanes_state *state = state_of(ui);
	int lane = state->cursor.top + line - 1, column = x - lanes_margin();
	bool again = lane == state->cursor.lane && column == state->cursor.column;

	if (line < 1 || line > lanes_height(ui) || lane >= (int)ui->result->lanes.all.count)
		return false;
	state->cursor.lane = lane;
	state->thread = ui->result->lanes.all.items[lane].facts.thread;
	if (column >= 0 && !again)
		move_to_column(ui, column);
	return again;
}

static void draw(struct ui *ui)
{
	lanes_draw(ui, &state_of(ui)->cursor);
}

static void release(void *state)
{
}

static const struct display lanes_display =
	DISPLAY(.state_size = sizeof(struct lanes_state), .release = release, .arrange = arrange,
		.draw = draw, .row = row_at_cursor, .act = act, .click = click);

static void open_lanes(struct ui *ui, const struct view *view)
{
	trail_go(&ui->trail, (struct view_position){ view }, NULL);
	keep_watching_waits(ui);
}

static void shape_query(struct ui *ui, const struct view_position *position, struct query *query)
{
	query->shape = SHAPE_LIST;
	query->keys = (struct sort_keys){ { KEY_TID }, 1 };
	query->totals = query->trends = query->stretches = false;
	query->lane_columns = (size_t)lanes_width();
}

static const char *const hints[] = { N_("{ } zoom"), N_("Enter stacks"), N_("S stall"), NULL };

const struct view lanes_view =
	VIEW(.key = '6', .title = N_("Time"), .help = N_("threads over time"), .hints = hints,
	     .needs_stacks = false, .level = KEY_COUNT, .open = open_lanes,
	     .shape_query = shape_query, .act = NULL, .display = &lanes_display);
