#include "ui/views/lists.h"

#include "base/i18n.h"
#include "ui/views/sorting.h"
#include "ui/views/table.h"

static void open_list(struct ui *ui, const struct view *view, bool hierarchy)
{
	table_fold_automatically(ui);
	trail_go(&ui->trail, (struct view_position){ view, .hierarchy = hierarchy }, NULL);
}

/* The keys that the user has chosen here replace those that the query has. */
static void shape_list(struct ui *ui, const struct view_position *position, struct query *query)
{
	if (position->keys.count)
		query->keys = position->keys;
	query->shape = position->hierarchy ? SHAPE_HIERARCHY : SHAPE_LIST;
	query->by_any_frame = query_is_of_waits(query) && sort_keys_name_caller(&query->keys);
	query->leaders = query_is_of_waits(query) && !position->hierarchy &&
			 query->keys.keys[query->keys.count - 1] == KEY_CALLER;
	table_ask_for_visible_rows(ui, position, query);
	if (!position->hierarchy && ui->status.stacks)
		table_ask_for_callers(ui, query);
}

static void open_functions(struct ui *ui, const struct view *view)
{
	open_list(ui, view, ui->settings->query.shape == SHAPE_HIERARCHY);
}

const struct view functions_view =
	VIEW(.key = '1', .title = N_("Functions"), .help = N_("functions"), .hints = row_hints,
	     .needs_stacks = false, .level = KEY_SYMBOL, .open = open_functions,
	     .shape_query = shape_list, .act = sorting_act, .display = &table_display);

static void open_threads(struct ui *ui, const struct view *view)
{
	open_list(ui, view, true);
}

static void shape_threads(struct ui *ui, const struct view_position *position, struct query *query)
{
	query->keys.count = 0;
	if (!filter_restricts(&query->filter, KEY_TGID))
		sort_keys_add(&query->keys, KEY_TGID);
	sort_keys_add(&query->keys, KEY_TID);
	if (query_is_of_waits(query)) {
		sort_keys_add(&query->keys, KEY_STATE);
		sort_keys_add(&query->keys, KEY_REASON);
	}
	shape_list(ui, position, query);
}

const struct view threads_view =
	VIEW(.key = '2', .title = N_("Threads"), .help = N_("processes and threads"),
	     .hints = row_hints, .needs_stacks = false, .level = KEY_TID, .open = open_threads,
	     .shape_query = shape_threads, .act = sorting_act, .display = &table_display);

static void open_dsos(struct ui *ui, const struct view *view)
{
	open_list(ui, view, false);
}

static void shape_dsos(struct ui *ui, const struct view_position *position, struct query *query)
{
	query->keys = (struct sort_keys){ { KEY_DSO }, 1 };
	shape_list(ui, position, query);
}

const struct view dsos_view =
	VIEW(.key = '3', .title = N_("DSOs"), .help = N_("shared objects (DSOs)"),
	     .hints = row_hints, .needs_stacks = false, .level = KEY_DSO, .open = open_dsos,
	     .shape_query = shape_dsos, .act = sorting_act, .display = &table_display);
