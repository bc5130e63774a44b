/* Going from view to view, zooming and filtering. */
#include "ui/actions.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "ui/view.h"

static bool require_stacks(struct ui *ui)
{
	if (!ui->status.stacks)
		ui_say(ui,
		       _("This needs stacks, and the run takes none. Start it without --call-graph none."));
	return ui->status.stacks;
}

static struct view_position position_of_view(const struct ui *ui, enum view_kind view)
{
	return (struct view_position){
		.view = view,
		.hierarchy = view == VIEW_THREADS || (view == VIEW_FUNCTIONS &&
						      ui->settings->query.shape == SHAPE_HIERARCHY)
	};
}

void switch_view(struct ui *ui, enum action action)
{
	enum view_kind view = (enum view_kind)(action - ACTION_VIEW_FUNCTIONS);

	if (!view_is_list(view) && !require_stacks(ui))
		return;
	if (view == VIEW_TREE && trail_position(&ui->trail)->view == VIEW_TREE) {
		invert_tree(ui, action);
		return;
	}
	ui->list.all = FOLDING_AUTOMATIC;
	trail_go(&ui->trail, position_of_view(ui, view), NULL);
}

void go_back(struct ui *ui, enum action action)
{
	if (!trail_back(&ui->trail))
		ui_say(ui, _("This is the top. q quits."));
}

void invert_tree(struct ui *ui, enum action action)
{
	struct view_position *position = trail_position(&ui->trail);

	if (position->view != VIEW_TREE && position->view != VIEW_FLAME) {
		ui_say(ui, _("Only the tree (4) and the flame graph (5) can be turned."));
		return;
	}
	position->bottom_up = !position->bottom_up;
	position->cursor = position->flame_root = 0;
}

void show_callers(struct ui *ui, enum action action)
{
	const struct row *row = require_row(ui);
	auto_buffer struct buffer label = { 0 };

	if (!row || !require_stacks(ui))
		return;
	if (!sort_keys_have(&row->keys, KEY_SYMBOL)) {
		ui_say(ui, _("This row is no function. Press 1 for the functions."));
	} else if (row->role == ROW_FOCUS) {
		ui_say(ui, _("Move up to a caller or down to a callee, and press Enter."));
	} else {
		text_clean(&label, row->facts.symbol);
		trail_go(&ui->trail,
			 (struct view_position){ .view = VIEW_CALLERS,
						 .focus_dso = row->facts.dso,
						 .focus_symbol = row->facts.symbol },
			 label.bytes);
	}
}

void annotate(struct ui *ui, enum action action)
{
	const struct row *row = require_row(ui);
	auto_buffer struct buffer label = { 0 };

	if (!row)
		return;
	if (!sort_keys_have(&row->keys, KEY_SYMBOL) && !sort_keys_have(&row->keys, KEY_SRCLINE)) {
		ui_say(ui, _("This row is no function. Press 1 for the functions."));
	} else if (row->facts.kind == CODE_LABEL) {
		ui_say(ui, _("This row is no code."));
	} else {
		text_clean(&label, row->facts.symbol);
		trail_go(&ui->trail,
			 (struct view_position){ .view = VIEW_LISTING, .code = row->location },
			 label.bytes);
	}
}

void go_down(struct ui *ui, enum action action)
{
	static const enum view_kind below[KEY_COUNT] = {
		[KEY_TGID] = VIEW_THREADS,
		[KEY_CGROUP] = VIEW_THREADS,
		[KEY_TID] = VIEW_DSOS,
		[KEY_SYMBOL] = VIEW_THREADS,
	};
	const struct row *row = require_row(ui);
	bool zoomed = false;

	if (!row)
		return;
	if (sort_keys_have(&row->keys, KEY_SYMBOL) && ui->status.stacks) {
		show_callers(ui, action);
		return;
	}
	for (size_t i = 0; i < row->keys.count; i++)
		zoomed |= trail_zoom(&ui->trail, row, row->keys.keys[i]);
	struct view_position next =
		position_of_view(ui, below[row->keys.keys[row->keys.count - 1]]);

	if (zoomed)
		*trail_position(&ui->trail) = next;
	else
		trail_go(&ui->trail, next, NULL);
}

static void zoom(struct ui *ui, const struct row *row, enum sort_key key)
{
	if (!trail_zoom(&ui->trail, row, key))
		ui_say(ui, _("That zoom is in force already. Esc leaves the last one."));
}

static void zoom_to_choice(struct ui *ui, enum verdict verdict)
{
	const struct row *row = &ui->dialog.choices->rows.items[ui->dialog.cursor];

	if (verdict == VERDICT_ACCEPTED)
		zoom(ui, row, row->keys.keys[0]);
}

/* The threads, processes, machines or cgroups that share a row's samples, and their shares. */
static struct result *find_sharers(struct ui *ui, const struct row *row, enum sort_key key)
{
	struct query query = {
		.window = ui->query.window,
		.measure = ui->query.measure,
		.event = ui->query.event,
		.filter = ui->query.filter,
		.keys = { { key }, 1 },
		.totals = ui->query.totals,
		.relative = true,
		.order = ORDER_BY_TOTAL,
	};

	/* An inlined function is in no list, but the one that holds it is of the same DSO. */
	for (size_t i = 0; i < row->keys.count; i++) {
		enum sort_key own = row->facts.inlined ? KEY_DSO : row->keys.keys[i];

		filter_require(&query.filter, own, key_descriptor(own)->value(&row->facts));
	}
	if (sort_keys_tell_code(&row->keys)) {
		sort_keys_add(&query.keys, KEY_DSO);
		query.filter.text = query.filter.text_in_code ? NULL : query.filter.text;
	}
	return engine_query(ui->engine, &query);
}

void zoom_to_task(struct ui *ui, enum action action)
{
	enum sort_key key = action == ACTION_ZOOM_THREAD    ? KEY_TID
			    : action == ACTION_ZOOM_PROCESS ? KEY_TGID
			    : action == ACTION_ZOOM_MACHINE ? KEY_MACHINE
							    : KEY_CGROUP;
	const struct row *row = require_row(ui);

	if (!row)
		return;
	struct result *sharers = find_sharers(ui, row, key);

	if (sharers->rows.count < 2) {
		if (sharers->rows.count)
			zoom(ui, sharers->rows.items, key);
		else
			ui_say(ui, _("This row has no samples in the window."));
		result_destroy(sharers);
		return;
	}
	ui->dialog = (struct dialog){ DIALOG_MENU, _("Several share this row. Zoom to:"),
				      .handle = zoom_to_choice, .choices = sharers };
	vec_foreach(sharer, &sharers->rows) {
		struct buffer line = { 0 };

		buffer_printf(&line, "%5.1f%%  ", result_percent(sharers, &sharer->total));
		label_key(&line, sharer, key);
		vec_push(&ui->dialog.lines, buffer_take(&line));
	}
}

void zoom_to_code(struct ui *ui, enum action action)
{
	if (action == ACTION_ZOOM_KERNEL) {
		if (ui->result->event.user_only)
			ui_say(ui, _("The kernel is not sampled. ! says how to include it."));
		else if (!trail_zoom_to_kernel(&ui->trail))
			ui_say(ui, _("That zoom is in force already. Esc leaves the last one."));
		else
			trail_position(&ui->trail)->cursor = 0;
		return;
	}
	const struct row *row = require_row(ui);

	if (row && sort_keys_tell_code(&row->keys))
		zoom(ui, row, KEY_DSO);
	else if (row)
		ui_say(ui, _("This row is of no one DSO. Press 3 for the DSOs."));
}

static void apply_text(struct ui *ui, enum verdict verdict)
{
	auto_free char *typed = xstrdup(
		verdict == VERDICT_CANCELLED ? ui->dialog.before : buffer_text(&ui->dialog.input));
	const char *text = text_trim(typed);
	bool has_keys = view_is_list(trail_position(&ui->trail)->view);

	if (trail_position(&ui->trail)->view == VIEW_FLAME) {
		buffer_truncate(&ui->flame.highlight, 0);
		buffer_add(&ui->flame.highlight, text);
	} else if (!text_equal(text, trail_text(&ui->trail))) {
		trail_set_text(&ui->trail, text, !has_keys || sort_keys_tell_code(&ui->query.keys),
			       has_keys && sort_keys_tell_tasks(&ui->query.keys));
	}
}

void edit_filter(struct ui *ui, enum action action)
{
	bool highlights = trail_position(&ui->trail)->view == VIEW_FLAME;
	const char *text = highlights ? buffer_text(&ui->flame.highlight) : trail_text(&ui->trail);

	ui->dialog = (struct dialog){ DIALOG_PROMPT, highlights ? _("Highlight: ") : _("Filter: "),
				      .handle = apply_text, .before = xstrdup(text) };
	buffer_add(&ui->dialog.input, text);
}
