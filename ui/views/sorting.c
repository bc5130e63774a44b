#include "ui/views/sorting.h"

#include "base/i18n.h"
#include "base/text.h"

/* Functions and lines read best at the end of a row, so other keys are added before the code's. */
static struct sort_keys toggled(const struct sort_keys *keys, enum sort_key key)
{
	struct sort_keys changed = { 0 };
	bool add = !sort_keys_have(keys, key);

	for (size_t i = 0; i < keys->count; i++) {
		if (add && (key == KEY_DSO || key == KEY_LANGUAGE || !sort_key_is_of_code(key)) &&
		    sort_key_is_of_code(keys->keys[i]))
			sort_keys_add(&changed, key);
		if (keys->keys[i] != key)
			sort_keys_add(&changed, keys->keys[i]);
	}
	if (add)
		sort_keys_add(&changed, key);
	return changed.count ? changed : *keys;
}

/* The keys of waits are listed only where they matter. */
static enum sort_key end_of_menu(const struct ui *ui)
{
	bool has_any = sort_keys_groups(&ui->query.keys) & (FACTS_OF_WAIT | FACTS_OF_CAUSE);

	return has_any || query_is_of_waits(&ui->query) ? KEY_COUNT : KEY_REASON;
}

static void list_keys(struct ui *ui, const struct sort_keys *keys)
{
	struct dialog *dialog = &ui->dialog;

	string_vec_free(&dialog->lines);
	for (enum sort_key key = 0; key < end_of_menu(ui); key++) {
		struct buffer line = { 0 };

		buffer_printf(&line, "[%c] %-14s", sort_keys_have(keys, key) ? 'x' : ' ',
			      key_descriptor(key)->name);
		text_pad(&line, sort_key_title(key), 15, false);
		buffer_printf(&line, " %s", _(key_descriptor(key)->help));
		vec_push(&dialog->lines, buffer_take(&line));
	}
}

/* Enter alone toggles one key; after Space it only closes. */
static void toggle_key(struct ui *ui, enum dialog_event event)
{
	struct view_position position = *trail_position(&ui->trail);

	if (event == DIALOG_CANCELLED || (event == DIALOG_ACCEPTED && ui->dialog.touched))
		return;
	position.keys = toggled(&ui->query.keys, (enum sort_key)ui->dialog.cursor);
	position.cursor = 0;
	trail_go(&ui->trail, position, NULL);
	list_keys(ui, &position.keys);
	ui->dialog.touched = ui->stale = true;
}

static void toggle_order(struct ui *ui)
{
	enum row_order *order =
		ui->query.sums_any_frame ? &ui->search_order : &ui->base_query.order;

	if (ui->query.totals)
		*order = *order == ORDER_BY_SELF ? ORDER_BY_TOTAL : ORDER_BY_SELF;
	else
		ui_say(ui,
		       _("There is no Total column: it needs stacks, and --no-children hides it."));
}

bool sorting_act(struct ui *ui, enum action action)
{
	struct view_position *position = trail_position(&ui->trail);

	if (action == ACTION_SORT) {
		ui->dialog =
			(struct dialog){ DIALOG_MENU, _("Sort keys: Space adds or removes one"),
					 .handle = toggle_key };
		list_keys(ui, &ui->query.keys);
		return true;
	}
	if (action == ACTION_HIERARCHY)
		position->hierarchy = !position->hierarchy;
	else if (action == ACTION_ORDER)
		toggle_order(ui);
	else
		return false;
	ui->stale = true;
	return true;
}
