#include "ui/view.h"

#include "base/i18n.h"
#include "base/number.h"

/* Thinner branches than this would not get a column of the widest terminal. */
#define LEAST_BRANCH_PERCENT 0.02

const struct view *view_in_use(const struct ui *ui)
{
	enum view_kind kind = trail_place(&ui->trail)->view;

	return kind == VIEW_FLAME ? &flame_view : kind == VIEW_LISTING ? &listing_view : &list_view;
}

const char *view_title(enum view_kind kind)
{
	static const char *const titles[] = { N_("Functions"), N_("Threads"), N_("DSOs"),
					      N_("Tree"),      N_("Flame"),   N_("Callers"),
					      N_("Annotation") };

	return _(titles[kind]);
}

static struct sort_keys keys_for(const struct ui *ui, const struct place *place,
				 const struct filter *filter)
{
	struct sort_keys keys = { 0 };

	if (place->keys.count)
		return place->keys;
	if (place->view == VIEW_DSOS)
		return (struct sort_keys){ { KEY_DSO }, 1 };
	if (place->view != VIEW_THREADS)
		return ui->wishes.keys.count ? ui->wishes.keys
					     : sort_keys_default(ui_shows_waits(ui));
	if (!filter->process)
		sort_keys_add(&keys, KEY_TGID);
	sort_keys_add(&keys, KEY_TID);
	if (ui_shows_waits(ui))
		sort_keys_add(&keys, KEY_STATE);
	return keys;
}

static void shape_list(const struct ui *ui, const struct place *place, struct query *query)
{
	const struct list_state *list = &ui->list;

	query->shape = place->hierarchy ? SHAPE_HIERARCHY : SHAPE_LIST;
	if (place->hierarchy || !ui->status.stacks ||
	    (list->all != FOLDING_OPEN && !list->unfolded.count))
		return;
	query->chains = CHAINS_OF_CALLERS;
	query->unfolded = list->all == FOLDING_OPEN ? NULL : &list->unfolded;
	query->least_chain_percent = list->all == FOLDING_OPEN ? 0.5 : 0;
}

struct query view_query(const struct ui *ui)
{
	const struct place *place = trail_place(&ui->trail);
	struct query query = ui->wishes;
	struct period period = ui->period;

	period.floor = ui_floor(ui);
	query.window = period_window(&period, &ui->status);
	query.baseline = period.baseline;
	query.timeline = query.trends = query.quick = true;
	trail_apply(&ui->trail, &query.filter);
	query.keys = keys_for(ui, place, &query.filter);
	query.listing.mode = LISTING_NONE;
	if (place->view == VIEW_LISTING) {
		query.listing = (struct listing_request){ ui->listing.mode, place->focus_symbol,
							  place->code, query.listing.syntax };
		query.shape = SHAPE_LIST;
		query.keys = FUNCTION_KEYS;
		query.totals = false;
		return query;
	}
	if (view_is_list(place->view)) {
		shape_list(ui, place, &query);
		return query;
	}
	query.totals = true;
	query.most_rows = 0;
	query.order = place->view == VIEW_FLAME ? ORDER_BY_NAME : ORDER_BY_TOTAL;
	query.shape = place->bottom_up ? SHAPE_BOTTOM_UP : SHAPE_TOP_DOWN;
	if (place->view == VIEW_CALLERS) {
		query.shape = SHAPE_NEIGHBOURS;
		query.focus_dso = place->focus_dso;
		query.focus_symbol = place->focus_symbol;
	} else {
		query.least_percent = MAX(query.least_percent, LEAST_BRANCH_PERCENT);
		query.least_of_shown = true;
	}
	return query;
}
