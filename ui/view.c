#include "ui/view.h"

#include "base/i18n.h"
#include "base/number.h"

/* Thinner branches than this would not get a column of the widest terminal. */
#define LEAST_BRANCH_PERCENT 0.02

const struct view *view_in_use(const struct ui *ui)
{
	enum view_kind kind = trail_position(&ui->trail)->view;

	return kind == VIEW_FLAME ? &flame_view : kind == VIEW_LISTING ? &listing_view : &list_view;
}

const char *view_title(enum view_kind kind)
{
	static const char *const titles[] = { N_("Functions"), N_("Threads"), N_("DSOs"),
					      N_("Tree"),      N_("Flame"),   N_("Callers"),
					      N_("Annotation") };

	return _(titles[kind]);
}

static struct sort_keys keys_for(const struct ui *ui, const struct view_position *position,
				 const struct filter *filter)
{
	struct sort_keys keys = { 0 };

	if (position->keys.count)
		return position->keys;
	if (position->view == VIEW_DSOS)
		return (struct sort_keys){ { KEY_DSO }, 1 };
	if (position->view != VIEW_THREADS)
		return ui->base_query.keys.count ? ui->base_query.keys
						 : sort_keys_default(ui_shows_waits(ui));
	if (!filter_restricts(filter, KEY_TGID))
		sort_keys_add(&keys, KEY_TGID);
	sort_keys_add(&keys, KEY_TID);
	if (ui_shows_waits(ui))
		sort_keys_add(&keys, KEY_STATE);
	return keys;
}

static void shape_list(const struct ui *ui, const struct view_position *position,
		       struct query *query)
{
	const struct list_state *list = &ui->list;

	query->shape = position->hierarchy ? SHAPE_HIERARCHY : SHAPE_LIST;
	if (position->hierarchy || !ui->status.stacks ||
	    (list->all != FOLDING_OPEN && !list->unfolded.count))
		return;
	query->chains = CHAINS_OF_CALLERS;
	query->unfolded = list->all == FOLDING_OPEN ? NULL : &list->unfolded;
	query->least_chain_percent = list->all == FOLDING_OPEN ? 0.5 : 0;
}

struct query view_query(const struct ui *ui)
{
	const struct view_position *position = trail_position(&ui->trail);
	struct query query = ui->base_query;
	struct time_window window = ui->window;

	window.floor = ui_floor(ui);
	query.window = time_window_span(&window, &ui->status);
	query.baseline = window.baseline;
	query.timeline = query.trends = query.quick = true;
	trail_apply(&ui->trail, &query.filter);
	query.keys = keys_for(ui, position, &query.filter);
	query.listing.mode = LISTING_NONE;
	if (position->view == VIEW_LISTING) {
		query.listing = (struct listing_request){ ui->listing.mode, position->focus_symbol,
							  position->code, query.listing.syntax };
		query.shape = SHAPE_LIST;
		query.keys = FUNCTION_KEYS;
		query.totals = false;
		return query;
	}
	if (view_is_list(position->view)) {
		shape_list(ui, position, &query);
		return query;
	}
	query.totals = true;
	query.most_rows = 0;
	query.order = position->view == VIEW_FLAME ? ORDER_BY_NAME : ORDER_BY_TOTAL;
	query.shape = position->bottom_up ? SHAPE_BOTTOM_UP : SHAPE_TOP_DOWN;
	if (position->view == VIEW_CALLERS) {
		query.shape = SHAPE_NEIGHBOURS;
		query.focus_dso = position->focus_dso;
		query.focus_symbol = position->focus_symbol;
	} else {
		query.least_percent = MAX(query.least_percent, LEAST_BRANCH_PERCENT);
		query.least_of_shown = true;
	}
	return query;
}
