#include "ui/view.h"

#include "base/i18n.h"
#include "base/text.h"
#include "ui/baseline.h"
#include "ui/slices.h"
#include "ui/store_remarks.h"
#include "ui/timeline.h"

const char *const row_hints[] = { N_("t thread"), N_("d DSO"),    N_("c callers"), N_("a annotate"),
				  N_("/ filter"), N_("[ ] time"), N_("w waits"),   NULL };

const char *const wait_hints[] = {
	N_("W wakers"), N_("S stall"), N_("L longest"), N_("I idle"), N_("c callers"),
	N_("w CPU"),    NULL
};

struct stored_state {
	const struct display *display;
	void *state;
};

void *display_state(struct ui *ui, const struct display *display)
{
	struct stored_state *stored = u64map_get_pointer(&ui->display_states, (uintptr_t)display);

	if (!stored) {
		stored = xcopy(&(struct stored_state){ display, xcalloc(1, display->state_size) },
			       sizeof *stored);
		u64map_set_pointer(&ui->display_states, (uintptr_t)display, stored);
	}
	return stored->state;
}

void display_release_states(struct ui *ui)
{
	u64map_foreach(slot, &ui->display_states) {
		struct stored_state *stored = slot->pointer;

		stored->display->release(stored->state);
		free(stored->state);
		free(stored);
	}
	u64map_deinit(&ui->display_states);
}

void view_open(struct ui *ui, const struct view *view)
{
	if (view->needs_stacks && !ui->status.stacks) {
		if (!ui->status.is_stored)
			ui_say(ui,
			       _("This needs stacks, and the run takes none. Start it without --call-graph none."));
		else if (!say_if_empty_store(ui))
			ui_say(ui, _("This needs stacks, and none were recorded."));
		return;
	}
	view->open(ui, view);
	ui->stale = true;
}

/* Waits are first grouped by their cause, then by thread and resource, and last by function. */
static struct sort_keys default_keys(const struct query *query)
{
	if (!query_is_of_waits(query) || filter_restricts(&query->filter, KEY_RESOURCE))
		return FUNCTION_KEYS;
	if (filter_restricts(&query->filter, KEY_CALLER))
		return (struct sort_keys){ { KEY_TID, KEY_RESOURCE }, 2 };
	return (struct sort_keys){ { KEY_REASON, KEY_COMM, KEY_CALLER }, 3 };
}

static void set_times(const struct ui *ui, const struct engine_status *status, struct query *query)
{
	struct time_window window = ui->window;

	window.floor = ui_floor(ui);
	/* A window that is shorter than a store's last slice might be rounded to nothing. */
	if (status->is_stored)
		window.length = MAX(window.length, span_length(slice_near(ui->result, FOREVER)));
	query->window = time_window_span(&window, status);
	/* The open slice grows before the query runs, and must then still lie within the window. */
	if (time_window_is_live(&window) && !status->ended && !status->is_stored)
		query->window.to = roundup(query->window.to, window.tick);
	query->exact_window = time_window_is_exact(&window);
	query->baseline = window.baseline;
	if (window.against_day_before)
		query->baseline = baseline_a_day_earlier(
			&status->clock, ui->result,
			(struct span){ query->window.from, MIN(query->window.to, status->now) });
	query->timeline_span = timeline_span_for(ui, status, query->window);
}

/* A search may be for a caller, which has no samples of its own. */
static void follow_search(struct query *query)
{
	query->sums_any_frame = filter_searches_code(&query->filter);
	query->by_any_frame |= query->sums_any_frame && shape_has_keys(query->shape) &&
			       !sort_keys_tell_code(&query->keys);
}

struct query view_query(struct ui *ui, const struct engine_status *status)
{
	const struct view_position *position = trail_position(&ui->trail);
	struct query query = ui->base_query;

	set_times(ui, status, &query);
	query.timeline = query.quick = true;
	query.listing.mode = LISTING_NONE;
	query.lane_columns = 0;
	query.trends = !query.exact_window && !trail_has_waker(&ui->trail);
	query.with_running = query_is_of_waits(&query) && !status->is_stored &&
			     (query.exact_window || trail_has_waker(&ui->trail));
	query.stretches = (query.by_longest || columns_have_longest(&ui->settings->columns)) &&
			  !query_is_of_waits(&query);
	query.stretches |= query.with_running;
	query.relative |= trail_has_waker(&ui->trail);
	trail_apply(&ui->trail, &query.filter);
	if (!query.keys.count)
		query.keys = default_keys(&query);
	if (filter_searches_code(&query.filter) && status->stacks) {
		query.totals = true;
		query.order = ui->search_order;
	}
	position->view->shape_query(ui, position, &query);
	follow_search(&query);
	return query;
}

/* The row is in a tree, whose first level may be the processes. */
static void require_process_of(struct filter *filter, const struct row *row)
{
	while (row->depth)
		row--;
	enum sort_key key = row->keys.keys[0];

	if (row->role == ROW_GROUP)
		filter_require(filter, key, key_descriptor(key)->value(&row->facts));
}

struct query view_query_for_split(const struct ui *ui, const struct row *row, enum sort_key key)
{
	struct query query = {
		.window = ui->query.window,
		.exact_window = ui->query.exact_window,
		.with_running = ui->query.with_running,
		.measure = ui->query.measure,
		.event = ui->query.event,
		.filter = ui->query.filter,
		.keys = { { key }, 1 },
		.frames = ui->query.frames,
		.inlines = ui->query.inlines,
		.by_any_frame = ui->query.by_any_frame,
		.totals = ui->query.totals,
		.relative = true,
		.order = ORDER_BY_TOTAL,
	};

	for (size_t i = 0; i < row->keys.count; i++) {
		enum sort_key own = row->keys.keys[i];

		filter_require(&query.filter, own, key_descriptor(own)->value(&row->facts));
	}
	if (ui->query.process_level && row->depth)
		require_process_of(&query.filter, row);
	if (sort_keys_tell_code(&row->keys)) {
		sort_keys_add(&query.keys, KEY_DSO);
		query.filter.text = query.filter.text_in_code ? NULL : query.filter.text;
	}
	return query;
}

const struct row *view_require_row(struct ui *ui)
{
	const struct row *row = ui->view->display->row(ui);

	if (!row)
		ui_say(ui, _("There is no row to act on."));
	return row;
}

void view_go_to_function(struct ui *ui, struct view_position position, const char *symbol)
{
	auto_buffer struct buffer label = { 0 };

	text_clean(&label, symbol);
	trail_go(&ui->trail, position, buffer_text(&label));
}
