#include "ui/info_dialogs.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "ui/requests.h"
#include "ui/view_list.h"

#include <inttypes.h>

static void add_fact(struct dialog *dialog, const char *name, const char *value)
{
	struct buffer line = { 0 };

	if (!value)
		return;
	text_pad(&line, name, 14, false);
	buffer_add(&line, " ");
	text_clean(&line, value);
	vec_push(&dialog->lines, buffer_take(&line));
}

static void add_share(struct ui *ui, const char *name, const struct amount *amount)
{
	auto_free char *share = xasprintf(ngettext("%.2f%%, %" PRIu64 " sample",
						   "%.2f%%, %" PRIu64 " samples", amount->samples),
					  result_percent(ui->result, amount), amount->samples);

	add_fact(&ui->dialog, name, share);
}

static void take_details(struct ui *ui, struct answer *answer)
{
	struct dialog *dialog = &ui->dialog;
	const struct details *details = &answer->details;

	/* The dialog may have been closed since it asked. */
	if (dialog->location.dso != answer->location.dso ||
	    dialog->location.offset != answer->location.offset)
		return;
	while (dialog->lines.count > dialog->fixed_lines)
		free(dialog->lines.items[--dialog->lines.count]);
	add_fact(dialog, _("Path"), details->path);
	add_fact(dialog, _("Build id"), details->build_id);
	add_fact(dialog, _("Names from"), details->names_from);
	add_fact(dialog, _("A sample at"),
		 details->incomplete ? _("still loading") : details->source);
	add_fact(dialog, _("For names"), details->advice);
	if (!details->incomplete)
		dialog->update = NULL;
}

static void ask_for_details(struct ui *ui)
{
	request_details(ui, ui->dialog.location, take_details);
}

/* Shows the label, or the whole value where the label abbreviates it. */
static void add_key(struct dialog *dialog, const struct row *row, enum sort_key key)
{
	auto_buffer struct buffer label = { 0 };
	const char *whole = key_descriptor(key)->value(&row->facts).text;

	label_key(&label, row, key);
	add_fact(dialog, sort_key_title(key),
		 whole && !strstr(buffer_text(&label), whole) ? whole : buffer_text(&label));
}

void show_details(struct ui *ui, enum action action)
{
	const struct row *row = view_require_row(ui);

	if (!row)
		return;
	ui->dialog = (struct dialog){ DIALOG_TEXT, _("Details") };
	for (size_t i = 0; i < row->keys.count; i++)
		add_key(&ui->dialog, row, row->keys.keys[i]);
	add_share(ui, _("Self"), &row->self);
	if (ui->query.totals)
		add_share(ui, _("Total"), &row->total);
	ui->dialog.fixed_lines = ui->dialog.lines.count;
	if (sort_keys_tell_code(&row->keys) && row->location.dso) {
		ui->dialog.location = row->location;
		ui->dialog.update = ask_for_details;
		ask_for_details(ui);
	}
}

void show_notices(struct ui *ui, enum action action)
{
	if (!ui->result->notices.count) {
		ui_say(ui, _("There are no notices: nothing is limiting this profile."));
		return;
	}
	ui->dialog = (struct dialog){ DIALOG_TEXT, _("Notices") };
	vec_foreach(notice, &ui->result->notices) {
		struct buffer line = { 0 };

		buffer_add(&line, "! ");
		text_clean(&line, *notice);
		vec_push(&ui->dialog.lines, buffer_take(&line));
	}
}

void show_help(struct ui *ui, enum action action)
{
	ui->dialog = (struct dialog){ DIALOG_TEXT, _("Keys") };
	keys_describe(&ui->dialog.lines, views_describe);
}
