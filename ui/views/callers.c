#include "ui/views/callers.h"

#include "base/i18n.h"
#include "ui/views/table.h"

static void open_callers(struct ui *ui, const struct view *view)
{
	const struct row *row = view_require_row(ui);

	if (!row)
		return;
	if (!sort_keys_have(&row->keys, KEY_SYMBOL))
		ui_say(ui, _("This row is no function. Press 1 for the functions."));
	else if (row->role == ROW_FOCUS)
		ui_say(ui, _("Move up to a caller or down to a callee, and press Enter."));
	else
		view_go_to_function(ui,
				    (struct view_position){ view, .focus_dso = row->facts.dso,
							    .focus_symbol = row->facts.symbol },
				    row->facts.symbol);
}

static void shape_query(struct ui *ui, const struct view_position *position, struct query *query)
{
	query->shape = SHAPE_NEIGHBOURS;
	query->order = ORDER_BY_TOTAL;
	query->totals = true;
	query->most_rows = 0;
	query->focus_dso = position->focus_dso;
	query->focus_symbol = position->focus_symbol;
}

const struct view callers_view =
	VIEW(.key = 'c', .title = N_("Callers"), .help = N_("the function's callers and callees"),
	     .hints = row_hints, .needs_stacks = true, .level = KEY_COUNT, .open = open_callers,
	     .shape_query = shape_query, .act = NULL, .display = &table_display);
