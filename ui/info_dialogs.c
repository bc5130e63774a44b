#include "ui/info_dialogs.h"

#include "api/task_names.h"
#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/time_labels.h"
#include "ui/requests.h"
#include "ui/view_list.h"

#include <inttypes.h>

static void add_fact(struct dialog *dialog, const char *name, const char *value)
{
	struct buffer line = { 0 };

	if (!value)
		return;
	text_pad(&line, name, 15, false);
	buffer_add(&line, " ");
	text_clean(&line, value);
	vec_push(&dialog->lines, buffer_take(&line));
}

static void add_share(struct ui *ui, const char *name, const struct amount *amount)
{
	auto_buffer struct buffer share = { 0 };

	buffer_printf(&share, "%.2f%%, ", result_percent(ui->result, amount));
	if (query_is_of_waits(&ui->query))
		label_duration(&share, amount->weight);
	else
		buffer_printf(
			&share,
			ngettext("%" PRIu64 " sample", "%" PRIu64 " samples", amount->samples),
			amount->samples);
	add_fact(&ui->dialog, name, share.bytes);
}

static void drop_changing_lines(struct dialog *dialog)
{
	while (dialog->lines.count > dialog->fixed_lines)
		free(dialog->lines.items[--dialog->lines.count]);
}

static void take_details(struct ui *ui, struct answer *answer)
{
	struct dialog *dialog = &ui->dialog;
	const struct details *details = &answer->details;

	/* The dialog may have been closed since it asked. */
	if (dialog->location.dso != answer->location.dso ||
	    dialog->location.offset != answer->location.offset)
		return;
	drop_changing_lines(dialog);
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

/* Adds what the engine knows of the dialog's location, below the lines that it has so far. */
static void follow_details(struct ui *ui)
{
	ui->dialog.fixed_lines = ui->dialog.lines.count;
	ui->dialog.update = ask_for_details;
	ask_for_details(ui);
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

static void add_split(struct dialog *dialog, const char *name, const struct result *tiers,
		      bool of_total)
{
	auto_buffer struct buffer split = { 0 };
	uint64_t whole = 0;

	vec_foreach(row, &tiers->rows)
		whole += (of_total ? row->total : row->self).weight;
	vec_foreach(row, &tiers->rows) {
		uint64_t weight = (of_total ? row->total : row->self).weight;

		if (!weight)
			continue;
		buffer_add(&split, split.length ? ", " : "");
		label_key(&split, row, KEY_TIER);
		buffer_printf(&split, " %.1f%%", percent((double)weight, (double)whole));
	}
	add_fact(dialog, name, split.bytes);
}

/* Keys wait for this, so the dialog is still the one that asked. */
static void take_tiers(struct ui *ui, struct answer *answer)
{
	bool is_known = false;

	vec_foreach(row, &answer->result->rows)
		is_known |= *row->facts.tier != '\0';
	if (is_known)
		add_split(&ui->dialog, _("Self by tier"), answer->result, false);
	if (is_known && answer->query->totals)
		add_split(&ui->dialog, _("Total by tier"), answer->result, true);
	follow_details(ui);
}

static void ask_for_tiers(struct ui *ui, const struct row *row)
{
	struct query query = view_query_for_split(ui, row, KEY_TIER);

	query.quick = true;
	request_query(ui, &query, BEFORE_NEXT_KEY, take_tiers, NULL);
}

/* The row's own keys have said some of this already. */
static void add_script(struct dialog *dialog, const struct row *row)
{
	if (!sort_keys_have(&row->keys, KEY_LANGUAGE))
		add_key(dialog, row, KEY_LANGUAGE);
	if (*row->facts.srcfile)
		add_fact(dialog, sort_key_title(KEY_SRCFILE), row->facts.srcfile);
}

static void add_code(struct ui *ui, const struct row *row)
{
	if (!sort_keys_give_code(&row->keys) || !row->location.dso || row->facts.kind == CODE_WORK)
		return;
	ui->dialog.location = row->location;
	if (sort_keys_have(&row->keys, KEY_SYMBOL) && row->facts.kind == CODE_JIT)
		ask_for_tiers(ui, row);
	else
		follow_details(ui);
}

static void add_name_and_id(struct dialog *dialog, const char *title, const char *name, int64_t id)
{
	auto_free char *text = xasprintf("%s (%" PRId64 ")", name, id);

	add_fact(dialog, title, text);
}

static void add_cgroup(struct dialog *dialog, const char *path)
{
	struct short_name name = cgroup_name(path);

	add_fact(dialog, _("Unit/container"),
		 !*path || text_equal(name.text, path) ? _("none") : name.text);
	if (*path && !text_equal(path, "/"))
		add_fact(dialog, sort_key_title(KEY_CGROUP), path);
}

/* The sample's own cgroup is still known then. */
static void add_unknown_process(struct dialog *dialog, const char *why, const char *cgroup)
{
	add_fact(dialog, _("User, parent"), why);
	add_fact(dialog, _("Started"), why);
	if (*cgroup && !text_equal(cgroup, "/"))
		add_cgroup(dialog, cgroup);
	else
		add_fact(dialog, _("Unit/container"), why);
}

/* Keys wait for this, and it comes before the dialog's other answers. */
static void take_process(struct ui *ui, struct answer *answer)
{
	const struct process_details *process = &answer->process;
	struct dialog *dialog = &ui->dialog;

	if (process->is_known) {
		add_name_and_id(dialog, _("User"), process->user, process->uid);
		if (process->parent)
			add_name_and_id(dialog, _("Parent"), process->parent_name, process->parent);
		else
			add_fact(dialog, _("Parent"), _("none, or outside this pid namespace"));
		add_fact(dialog, _("Started"),
			 local_moment(process->started_at,
				      wall_clock_at(&ui->status.clock, ui->status.now))
				 .text);
		add_cgroup(dialog, process->cgroup);
	} else {
		add_unknown_process(dialog,
				    _("unknown, as the process has exited or does not answer"),
				    answer->context);
	}
	dialog->fixed_lines = dialog->lines.count;
}

static void add_process(struct ui *ui, const struct row *row)
{
	const struct facts *task = &row->facts;

	if ((!sort_keys_have(&row->keys, KEY_TGID) && !sort_keys_have(&row->keys, KEY_TID)) ||
	    task->pid <= 0 || task->machine)
		return;
	if (!sort_keys_have(&row->keys, KEY_TGID))
		add_key(&ui->dialog, row, KEY_TGID);
	if (!sort_keys_have(&row->keys, KEY_CMDLINE))
		add_fact(&ui->dialog, sort_key_title(KEY_CMDLINE),
			 *task->command_line ? task->command_line : _("none, or unknown"));
	if (ui->status.recording)
		add_unknown_process(&ui->dialog, _("unknown, as it was not recorded"),
				    task->cgroup);
	else
		request_process(ui, task, take_process);
}

/* Answers come in order, so this one comes before those of add_code(). */
static void take_stretches(struct ui *ui, struct answer *answer)
{
	struct dialog *dialog = &ui->dialog;
	auto_buffer struct buffer text = { 0 };

	/* The dialog may have been closed since it asked. */
	if (dialog->awaited_row != *(const uint64_t *)answer->context)
		return;
	vec_foreach(row, &answer->result->rows)
		if (row->id == dialog->awaited_row)
			label_stretches(&text, answer->result, row);
	drop_changing_lines(dialog);
	add_fact(dialog, query_is_of_waits(answer->query) ? _("Longest") : _("Longest runs"),
		 text.bytes);
	dialog->fixed_lines = dialog->lines.count;
	dialog->awaited_row = 0;
}

static void ask_for_stretches(struct ui *ui, const struct row *row)
{
	struct query query = ui->query;

	query.stretches = true;
	query.timeline = false;
	ui->dialog.awaited_row = row->id;
	ui->dialog.fixed_lines = ui->dialog.lines.count;
	request_query(ui, &query, IN_BACKGROUND, take_stretches, xcopy(&row->id, sizeof row->id));
}

void show_details(struct ui *ui, enum action action)
{
	const struct row *row = view_require_row(ui);
	const struct query *query = &ui->query;

	if (!row)
		return;
	ui->dialog = (struct dialog){ DIALOG_TEXT, _("Details") };
	for (size_t i = 0; i < row->keys.count; i++)
		add_key(&ui->dialog, row, row->keys.keys[i]);
	if (sort_keys_name_function(&row->keys) && row->facts.kind == CODE_JIT)
		add_script(&ui->dialog, row);
	if (query->leaders) {
		add_fact(&ui->dialog, _("Mostly on"),
			 *row->main_resource ? row->main_resource : NULL);
		add_fact(&ui->dialog, _("Mostly woken by"),
			 *row->main_waker ? row->main_waker : NULL);
	}
	add_share(ui, _("Self"), &row->self);
	if (query->totals && (sort_keys_tell_code(&row->keys) || !query_is_of_waits(query)))
		add_share(ui, _("Total"), &row->total);
	add_process(ui, row);
	if (!query->listing.mode)
		ask_for_stretches(ui, row);
	add_code(ui, row);
}

#define NO_NOTICES _("There are no notices: nothing is limiting this profile.")

static void list_notices(struct ui *ui)
{
	string_vec_free(&ui->dialog.lines);
	vec_foreach(notice, &ui->result->notices) {
		struct buffer line = { 0 };

		buffer_add(&line, "! ");
		text_clean(&line, *notice);
		vec_push(&ui->dialog.lines, buffer_take(&line));
	}
	if (!ui->dialog.lines.count)
		vec_push(&ui->dialog.lines, xstrdup(NO_NOTICES));
}

void show_notices(struct ui *ui, enum action action)
{
	if (!ui->result->notices.count) {
		ui_say(ui, NO_NOTICES);
		return;
	}
	ui->dialog = (struct dialog){ DIALOG_TEXT, _("Notices"), .update = list_notices };
	list_notices(ui);
}

void show_help(struct ui *ui, enum action action)
{
	ui->dialog = (struct dialog){ DIALOG_TEXT, _("Keys") };
	keys_describe(&ui->dialog.lines, views_describe);
}
