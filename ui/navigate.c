#include "ui/navigate.h"

#include "api/task_names.h"
#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "ui/requests.h"
#include "ui/view_list.h"
#include "ui/views/callers.h"

void go_back(struct ui *ui, enum action action)
{
	if (!trail_back(&ui->trail))
		ui_say(ui, _("This is the top. q quits."));
	struct crumb *crumb = &vec_last(&ui->trail.crumbs);

	if (crumb->restores_window)
		time_window_choose_exactly(&ui->window, crumb->window);
	crumb->restores_window = false;
}

void go_down(struct ui *ui, enum action action)
{
	const struct row *row = view_require_row(ui);
	bool zoomed = false;

	if (!row)
		return;
	if (sort_keys_have(&row->keys, KEY_SYMBOL) && ui->status.stacks) {
		view_open(ui, &callers_view);
		return;
	}
	/* A row of waits has several keys, and is one step all the same. */
	if (sort_keys_groups(&row->keys) & (FACTS_OF_CAUSE | FACTS_OF_WAIT))
		zoomed = trail_zoom_to_row(&ui->trail, row);
	for (size_t i = 0; i < row->keys.count; i++)
		zoomed |= trail_zoom(&ui->trail, row, row->keys.keys[i]);
	const struct view *next =
		view_for_level(key_descriptor(row->keys.keys[row->keys.count - 1])->next_level);

	view_open(ui, next);
	if (zoomed)
		trail_merge_last(&ui->trail);
}

static void zoom(struct ui *ui, const struct row *row, enum sort_key key)
{
	if (trail_zoom(&ui->trail, row, key))
		ui->stale = true;
	else
		ui_say(ui, _("That zoom is in force already. Esc leaves the last one."));
}

static void zoom_to_choice(struct ui *ui, enum dialog_event event)
{
	const struct row *row = &ui->dialog.choices->rows.items[ui->dialog.cursor];

	if (event == DIALOG_ACCEPTED)
		zoom(ui, row, row->keys.keys[0]);
}

/* Zooms to the row's one owner, or offers a choice of several. */
static void take_owners(struct ui *ui, struct answer *answer)
{
	struct result *owners = answer->result;
	enum sort_key key = answer->query->keys.keys[0];

	ui->expects_dialog = false;
	if (!owners->rows.count) {
		ui_say(ui, _("This row has no samples in the window."));
		return;
	}
	if (owners->rows.count == 1) {
		zoom(ui, owners->rows.items, key);
		return;
	}
	ui->dialog = (struct dialog){ DIALOG_MENU, _("Several share this row. Zoom to:"),
				      .handle = zoom_to_choice, .choices = owners };
	answer->result = NULL;
	vec_foreach(owner, &owners->rows) {
		struct buffer line = { 0 };

		buffer_printf(&line, "%5.1f%%  ", result_percent(owners, &owner->total));
		label_key(&line, owner, key);
		if (key == KEY_TGID || key == KEY_TID)
			label_arguments(&line, owner->facts.process_name,
					owner->facts.command_line);
		vec_push(&ui->dialog.lines, buffer_take(&line));
	}
}

void zoom_to_task(struct ui *ui, enum action action)
{
	enum sort_key key = action == ACTION_ZOOM_THREAD    ? KEY_TID
			    : action == ACTION_ZOOM_PROCESS ? KEY_TGID
			    : action == ACTION_ZOOM_MACHINE ? KEY_MACHINE
							    : KEY_CGROUP;
	const struct row *row = view_require_row(ui);

	if (!row)
		return;
	struct query query = view_query_for_split(ui, row, key);

	request_query(ui, &query, BEFORE_NEXT_KEY, take_owners, NULL);
	ui->expects_dialog = true;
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
	const struct row *row = view_require_row(ui);

	if (row && sort_keys_give_code(&row->keys))
		zoom(ui, row, KEY_DSO);
	else if (row)
		ui_say(ui, _("This row is of no one DSO. Press 3 for the DSOs."));
}

static void apply_filter(struct ui *ui, enum dialog_event event)
{
	auto_free char *text = dialog_input(&ui->dialog, event);
	bool has_keys = shape_has_keys(ui->query.shape);

	if (text_equal(text, trail_text(&ui->trail)))
		return;
	trail_set_text(&ui->trail, text, !has_keys || sort_keys_give_code(&ui->query.keys),
		       has_keys && sort_keys_tell_tasks(&ui->query.keys));
	ui->stale = true;
}

void edit_filter(struct ui *ui, enum action action)
{
	dialog_open_prompt(&ui->dialog, _("Filter: "), trail_text(&ui->trail), apply_filter);
}
