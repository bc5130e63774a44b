/* Choosing a list's keys and its order. */
#include "ui/actions.h"

#include "base/i18n.h"

static bool require_list(struct ui *ui)
{
	bool is_list = view_is_list(trail_position(&ui->trail)->view);

	if (!is_list)
		ui_say(ui, _("Only the lists (1, 2 and 3) are sorted by keys."));
	return is_list;
}

/* A key that is added goes before the code's keys, which read best at the end of a row. */
static struct sort_keys toggled(const struct sort_keys *keys, enum sort_key key)
{
	struct sort_keys changed = { 0 };
	bool add = !sort_keys_have(keys, key);

	for (size_t i = 0; i < keys->count; i++) {
		if (add && key != KEY_SYMBOL && key != KEY_SRCLINE &&
		    sort_key_is_of_code(keys->keys[i]))
			sort_keys_add(&changed, key);
		if (keys->keys[i] != key)
			sort_keys_add(&changed, keys->keys[i]);
	}
	if (add)
		sort_keys_add(&changed, key);
	return changed.count ? changed : *keys;
}

static void list_keys(struct dialog *dialog, const struct sort_keys *keys)
{
	string_vec_free(&dialog->lines);
	for (enum sort_key key = 0; key < KEY_COUNT; key++)
		vec_push(&dialog->lines,
			 xasprintf("[%c] %-14s%s", sort_keys_have(keys, key) ? 'x' : ' ',
				   key_descriptor(key)->name, sort_key_title(key)));
}

/* Enter alone toggles one key; after Space it only closes. */
static void toggle_key(struct ui *ui, enum verdict verdict)
{
	struct view_position position = *trail_position(&ui->trail);

	if (verdict == VERDICT_CANCELLED || (verdict == VERDICT_ACCEPTED && ui->dialog.touched))
		return;
	position.keys = toggled(&ui->query.keys, (enum sort_key)ui->dialog.cursor);
	position.cursor = 0;
	trail_go(&ui->trail, position, NULL);
	list_keys(&ui->dialog, &position.keys);
	ui->dialog.touched = true;
}

void choose_sort_keys(struct ui *ui, enum action action)
{
	if (!require_list(ui))
		return;
	ui->dialog = (struct dialog){ DIALOG_MENU, _("Sort keys: Space adds or removes one"),
				      .handle = toggle_key };
	list_keys(&ui->dialog, &ui->query.keys);
}

void toggle_hierarchy(struct ui *ui, enum action action)
{
	struct view_position *position = trail_position(&ui->trail);

	if (require_list(ui))
		position->hierarchy = !position->hierarchy;
}

void toggle_order(struct ui *ui, enum action action)
{
	if (!ui->base_query.totals)
		ui_say(ui,
		       _("There is no Total column: it needs stacks, and --no-children hides it."));
	else if (require_list(ui))
		ui->base_query.order =
			ui->base_query.order == ORDER_BY_SELF ? ORDER_BY_TOTAL : ORDER_BY_SELF;
}
