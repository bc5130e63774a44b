#include "ui/views/callers.h"

#include "base/i18n.h"
#include "ui/views/table.h"

static struct view_position position_for(const struct view *view, const struct facts *facts)
{
	struct view_position position = { view, .focus_dso = facts->dso,
					  .focus_symbol = facts->symbol };

	if (facts_are_of_script(facts)) {
		position.focus_symbol = facts->script.name;
		position.focus_origin = facts->script.origin;
	}
	return position;
}

static void open_callers(struct ui *ui, const struct view *view)
{
	const struct row *row = view_require_row(ui);

	if (!row)
		return;
	if (!sort_keys_name_function(&row->keys))
		ui_say(ui, _("This row is no function. Press 1 for the functions."));
	else if (row->role == ROW_FOCUS)
		ui_say(ui, _("Move up to a caller or down to a callee, and press Enter."));
	else
		view_go_to_function(ui, position_for(view, &row->facts), row->facts.symbol);
}

static void shape_query(struct ui *ui, const struct view_position *position, struct query *query)
{
	query->shape = SHAPE_NEIGHBOURS;
	query->order = ORDER_BY_TOTAL;
	query->totals = true;
	query->most_rows = 0;
	query->focus_dso = position->focus_dso;
	query->focus_symbol = position->focus_symbol;
	query->focus_origin = position->focus_origin;
}

const struct view callers_view =
	VIEW(.key = 'c', .title = N_("Callers"), .help = N_("the function's callers and callees"),
	     .hints = row_hints, .needs_stacks = true, .level = KEY_COUNT, .open = open_callers,
	     .shape_query = shape_query, .act = NULL, .display = &table_display);
