/* Details, notices and help; and saving what is shown. */
#include "ui/actions.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "os/file.h"
#include "report/labels.h"
#include "report/output.h"
#include "report/report.h"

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

void details_fill(struct ui *ui)
{
	struct dialog *dialog = &ui->dialog;
	CLEANUP(details_deinit) struct details details = { 0 };

	engine_details(ui->engine, dialog->about, &details);
	while (dialog->lines.count > dialog->fixed_lines)
		free(dialog->lines.items[--dialog->lines.count]);
	add_fact(dialog, _("Path"), details.path);
	add_fact(dialog, _("Build id"), details.build_id);
	add_fact(dialog, _("Names from"), details.names_from);
	add_fact(dialog, _("A sample at"),
		 details.incomplete ? _("still loading") : details.source);
	add_fact(dialog, _("For names"), details.advice);
	if (!details.incomplete)
		dialog->about = (struct location){ 0 };
}

void show_details(struct ui *ui, enum action action)
{
	const struct row *row = require_row(ui);

	if (!row)
		return;
	ui->dialog = (struct dialog){ DIALOG_TEXT, _("Details") };
	for (size_t i = 0; i < row->keys.count; i++) {
		auto_buffer struct buffer label = { 0 };
		enum sort_key key = row->keys.keys[i];

		label_key(&label, row, key);
		add_fact(&ui->dialog, sort_key_title(key),
			 key == KEY_CGROUP ? row->facts.cgroup : buffer_text(&label));
	}
	add_share(ui, _("Self"), &row->self);
	if (ui->query.totals)
		add_share(ui, _("Total"), &row->total);
	ui->dialog.fixed_lines = ui->dialog.lines.count;
	if (sort_keys_tell_code(&row->keys))
		ui->dialog.about = row->location;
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
	keys_describe(&ui->dialog.lines);
}

static void save(struct ui *ui, enum verdict verdict)
{
	auto_free char *typed = xstrdup(buffer_text(&ui->dialog.input));
	auto_buffer struct buffer document = { 0 };
	const char *name = text_trim(typed);
	struct query query = ui->query;
	struct error error;

	if (verdict != VERDICT_ACCEPTED || !*name)
		return;
	auto_free char *path = file_expand_home(name);
	enum format format = format_for_file(path);

	report_fit_query(format, &query);
	auto_result struct result *result = engine_query(ui->engine, &query);

	report_write(&(struct report){ format, ui->settings->scope, &ui->status, &query, result,
				       ui->settings->columns },
		     &document);
	if (!output_to_file(path, WRITE_NEW, &document, &error))
		ui_say(ui, "%s", error.message);
	else if (result->incomplete)
		ui_say(ui, _("Saved %s. Some names were still loading."), path);
	else
		ui_say(ui, _("Saved %s."), path);
}

void save_view(struct ui *ui, enum action action)
{
	time_t now = time(NULL);
	char name[64];

	strftime(name, sizeof name, "heattop-%Y%m%d-%H%M%S.txt",
		 localtime_r(&now, &(struct tm){ 0 }));
	ui->dialog = (struct dialog){ DIALOG_PROMPT,
				      _("Save as (.txt, .json, .folded, .pb.gz or .html): "),
				      .handle = save };
	buffer_add(&ui->dialog.input, name);
}
