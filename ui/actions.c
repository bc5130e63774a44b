#include "ui/actions.h"

#include "base/i18n.h"
#include "ui/baseline.h"
#include "ui/command.h"
#include "ui/descendants.h"
#include "ui/go_to_time.h"
#include "ui/info_dialogs.h"
#include "ui/navigate.h"
#include "ui/save.h"
#include "ui/spikes.h"
#include "ui/terminal.h"
#include "ui/time_actions.h"
#include "ui/timeline_actions.h"
#include "ui/view.h"

#include <assert.h>

static void next_event(struct ui *ui, enum action action)
{
	if (ui_wants_waits(ui))
		ui_say(ui, _("Press w to go back to the events."));
	else if (ui->status.event_count < 2 && ui->status.is_stored)
		ui_say(ui, _("No other event was recorded."));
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

static void toggle_longest(struct ui *ui, enum action action)
{
	if (ui->status.is_stored && !ui_wants_waits(ui) && !ui->base_query.by_longest) {
		ui_say(ui, _("Single samples are not stored, so the longest runs are not known."));
		return;
	}
	ui->base_query.by_longest = !ui->base_query.by_longest;
	trail_position(&ui->trail)->cursor = 0;
}

static void toggle_idle_waits(struct ui *ui, enum action action)
{
	if (ui_wants_waits(ui) || ui->query.lane_columns)
		ui->base_query.filter.hide_idle_waits = !ui->base_query.filter.hide_idle_waits;
	else
		ui_say(ui, _("That key is for the waits, which w shows."));
}

static void next_frame_mode(struct ui *ui, enum action action)
{
	static const struct {
		enum frame_mode next;
		const char *meaning;
	} modes[FRAME_MODES] = {
		[MODE_MIXED] = { MODE_ALL,
				 N_("Mixed frames: a runtime's own count for the function that they work for.") },
		[MODE_ALL] = { MODE_NATIVE,
			       N_("All frames: a runtime's own, and the functions that it runs.") },
		[MODE_NATIVE] = { MODE_MIXED,
				  N_("Native frames: an interpreter is shown in place of what it runs.") },
	};
	enum frame_mode *mode = &ui->base_query.frames;

	*mode = modes[*mode].next;
	ui_say(ui, "%s", _(modes[*mode].meaning));
}

static void attach_if_agreed(struct ui *ui, enum dialog_event event)
{
	if (event == DIALOG_ACCEPTED && ui->dialog.cursor == 1)
		engine_allow_jvm_attach(ui->engine);
}

static void offer_attach(struct ui *ui, enum action action)
{
	if (ui->status.is_stored) {
		ui_say(ui,
		       _("Names are stored as they were recorded, so there is no process to ask."));
		return;
	}
	ui->dialog = (struct dialog){
		DIALOG_MENU,
		_("Ask the sampled JVMs and .NET processes to write perf maps to /tmp?"),
		.handle = attach_if_agreed,
		.remark = _(
			".NET needs this for its method names, but can crash if it is unloading an assembly. A JVM needs it only for a recording, or if its memory cannot be read."),
	};
	vec_push(&ui->dialog.lines, xstrdup(_("No")));
	vec_push(&ui->dialog.lines,
		 xstrdup(_("Yes: send each a command, and a JVM a SIGQUIT first, as jcmd does")));
}

/* The views that these keys are for take them before they get here. */
static void explain(struct ui *ui, enum action action)
{
	if (action == ACTION_INVERT)
		ui_say(ui, _("Only the tree (4) and the flame graph (5) can be turned."));
	else if (action == ACTION_PREVIOUS_HOT || action == ACTION_NEXT_MATCH)
		ui_say(ui, _("That key is for an annotation, which a opens."));
	else
		ui_say(ui, _("Only the lists (1, 2 and 3) are sorted by keys."));
}

static void control(struct ui *ui, enum action action)
{
	if (action == ACTION_INTERRUPT)
		ui->quitting = ui->quit_by_ctrl_c = true;
	else if (action == ACTION_QUIT)
		ui->quitting = true;
	else if (action == ACTION_SUSPEND)
		suspend_job(ui);
	else
		clearok(curscr, true);
}

enum effect {
	CHANGES_NOTHING,
	CHANGES_QUERY,
	OPENS_DIALOG, /* whose handler sets ui->stale if need be */
};

static const struct {
	action_handler *handle;
	enum effect effect;
} actions[ACTION_COUNT] = {
	[ACTION_LEFT] = { go_back, CHANGES_QUERY },
	[ACTION_BACK] = { go_back, CHANGES_QUERY },
	[ACTION_RIGHT] = { go_down, CHANGES_QUERY },
	[ACTION_ENTER] = { go_down, CHANGES_QUERY },
	[ACTION_PREVIOUS_HOT... ACTION_INVERT] = { explain, CHANGES_NOTHING },
	[ACTION_SORT] = { explain, OPENS_DIALOG },
	[ACTION_HIERARCHY... ACTION_ORDER] = { explain, CHANGES_NOTHING },
	[ACTION_LONGEST] = { toggle_longest, CHANGES_QUERY },
	[ACTION_NEXT_EVENT] = { next_event, CHANGES_QUERY },
	[ACTION_ZOOM_THREAD... ACTION_ZOOM_CGROUP] = { zoom_to_task, OPENS_DIALOG },
	[ACTION_ZOOM_DSO... ACTION_ZOOM_KERNEL] = { zoom_to_code, CHANGES_QUERY },
	[ACTION_FILTER] = { edit_filter, OPENS_DIALOG },
	[ACTION_FREEZE] = { freeze, CHANGES_QUERY },
	[ACTION_EARLIER... ACTION_WIDER] = { move_in_time, CHANGES_QUERY },
	[ACTION_FAR_EARLIER... ACTION_FAR_LATER] = { stride_in_time, CHANGES_QUERY },
	[ACTION_TIMELINE_OUT... ACTION_TIMELINE_IN] = { zoom_timeline, CHANGES_QUERY },
	[ACTION_WHOLE_TIMELINE] = { toggle_whole_timeline, CHANGES_QUERY },
	[ACTION_LIVE] = { go_live, CHANGES_QUERY },
	[ACTION_GO_TO_TIME] = { ask_for_time, OPENS_DIALOG },
	[ACTION_SPIKE] = { next_spike, CHANGES_QUERY },
	[ACTION_BASELINE] = { toggle_baseline, CHANGES_QUERY },
	[ACTION_FIX_BASELINE] = { fix_baseline, CHANGES_QUERY },
	[ACTION_WAITS] = { toggle_waits, CHANGES_QUERY },
	[ACTION_AFRESH] = { start_afresh, CHANGES_QUERY },
	[ACTION_HIDE_KERNEL... ACTION_RELATIVE] = { toggle_setting, CHANGES_QUERY },
	[ACTION_IDLE] = { toggle_idle_waits, CHANGES_QUERY },
	[ACTION_FRAMES] = { next_frame_mode, CHANGES_QUERY },
	[ACTION_DETAILS] = { show_details, OPENS_DIALOG },
	[ACTION_NOTICES] = { show_notices, OPENS_DIALOG },
	[ACTION_SAVE] = { save_view, OPENS_DIALOG },
	[ACTION_ATTACH] = { offer_attach, OPENS_DIALOG },
	[ACTION_DESCENDANTS] = { include_descendants, CHANGES_QUERY },
	[ACTION_COMMAND] = { attend_to_command, CHANGES_NOTHING },
	[ACTION_HELP] = { show_help, OPENS_DIALOG },
	[ACTION_REDRAW... ACTION_QUIT] = { control, CHANGES_NOTHING },
};

bool action_may_open_dialog(enum action action)
{
	return actions[action].effect == OPENS_DIALOG;
}

void perform(struct ui *ui, enum action action)
{
	const struct view *view = ui->view;

	if (action == ACTION_NONE) {
		ui_say(ui, _("That key does nothing here. ? lists the keys."));
		return;
	}
	if (actions[action].handle != control) {
		assert(view == trail_position(&ui->trail)->view && !ui->dialog.kind);
		if ((view->act && view->act(ui, action)) || view->display->act(ui, action))
			return;
	}
	if (actions[action].handle)
		actions[action].handle(ui, action);
	ui->stale |= actions[action].effect == CHANGES_QUERY;
}
