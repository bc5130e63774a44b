#include "ui/actions.h"

#include "base/i18n.h"
#include "ui/terminal.h"
#include "ui/view.h"

const struct row *require_row(struct ui *ui)
{
	const struct row *row = view_in_use(ui)->row(ui);

	if (!row)
		ui_say(ui, _("There is no row to act on."));
	return row;
}

static void next_event(struct ui *ui, enum action action)
{
	if (ui_shows_waits(ui))
		ui_say(ui, _("Press w to go back to the events."));
	else if (ui->status.event_count < 2)
		ui_say(ui, _("Only one event is sampled. -e takes several."));
	else
		ui->base_query.event = (ui->base_query.event + 1) % ui->status.event_count;
}

static void toggle_setting(struct ui *ui, enum action action)
{
	struct filter *filter = &ui->base_query.filter;

	if (action == ACTION_RELATIVE) {
		ui->base_query.relative = !ui->base_query.relative;
		return;
	}
	filter->hide_kernel = action == ACTION_HIDE_KERNEL && !filter->hide_kernel;
	filter->hide_user = action == ACTION_HIDE_USER && !filter->hide_user;
}

static void attach_if_agreed(struct ui *ui, enum verdict verdict)
{
	if (verdict == VERDICT_ACCEPTED && ui->dialog.cursor == 1)
		engine_allow_jvm_attach(ui->engine);
}

static void offer_jvm_attach(struct ui *ui, enum action action)
{
	ui->dialog =
		(struct dialog){ DIALOG_MENU,
				 _("Ask the sampled JVMs to write their method names to /tmp?"),
				 .handle = attach_if_agreed };
	vec_push(&ui->dialog.lines, xstrdup(_("No")));
	vec_push(&ui->dialog.lines,
		 xstrdup(_("Yes: send each a SIGQUIT and a command, as jcmd does")));
}

static void explain_listing_key(struct ui *ui, enum action action)
{
	ui_say(ui, _("That key is for an annotation, which a opens."));
}

static void control(struct ui *ui, enum action action)
{
	if (action == ACTION_QUIT)
		ui->quitting = true;
	else if (action == ACTION_SUSPEND)
		terminal_suspend(true);
	else
		clearok(curscr, true);
}

static action_handler *const handlers[ACTION_COUNT] = {
	[ACTION_LEFT] = go_back,
	[ACTION_BACK] = go_back,
	[ACTION_RIGHT] = go_down,
	[ACTION_ENTER] = go_down,
	[ACTION_VIEW_FUNCTIONS... ACTION_VIEW_FLAME] = switch_view,
	[ACTION_CALLERS] = show_callers,
	[ACTION_ANNOTATE] = annotate,
	[ACTION_PREVIOUS_HOT... ACTION_NEXT_MATCH] = explain_listing_key,
	[ACTION_INVERT] = invert_tree,
	[ACTION_SORT] = choose_sort_keys,
	[ACTION_HIERARCHY] = toggle_hierarchy,
	[ACTION_ORDER] = toggle_order,
	[ACTION_NEXT_EVENT] = next_event,
	[ACTION_ZOOM_THREAD... ACTION_ZOOM_CGROUP] = zoom_to_task,
	[ACTION_ZOOM_DSO... ACTION_ZOOM_KERNEL] = zoom_to_code,
	[ACTION_FILTER] = edit_filter,
	[ACTION_FREEZE] = freeze,
	[ACTION_EARLIER... ACTION_WIDER] = move_in_time,
	[ACTION_LIVE] = go_live,
	[ACTION_SPIKE] = find_spike,
	[ACTION_BASELINE] = toggle_baseline,
	[ACTION_WAITS] = toggle_waits,
	[ACTION_AFRESH] = start_afresh,
	[ACTION_HIDE_KERNEL... ACTION_RELATIVE] = toggle_setting,
	[ACTION_DETAILS] = show_details,
	[ACTION_NOTICES] = show_notices,
	[ACTION_SAVE] = save_view,
	[ACTION_JVM] = offer_jvm_attach,
	[ACTION_HELP] = show_help,
	[ACTION_REDRAW... ACTION_QUIT] = control,
};

void perform(struct ui *ui, enum action action)
{
	if (action == ACTION_NONE) {
		ui_say(ui, _("That key does nothing here. ? lists the keys."));
	} else if (!view_in_use(ui)->act(ui, action) && handlers[action]) {
		handlers[action](ui, action);
		ui->stale = true;
	}
}
