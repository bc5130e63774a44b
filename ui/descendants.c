#include "ui/descendants.h"

#include "base/i18n.h"
#include "ui/requests.h"
#include "ui/time_actions.h"

/* Returns why there are none to take in, or NULL. */
static const char *obstacle(const struct ui *ui)
{
	const struct scope *scope = ui->settings->scope;

	if (ui->status.recording)
		return _("T is for a live run with -p. Only what was recorded can be shown.");
	if (ui->status.ended)
		return _("Sampling has ended, so nothing new would come.");
	if (scope->no_inherit && scope->kind == SCOPE_PROCESSES)
		return _("--no-inherit leaves descendants out. Run heattop without it.");
	if (ui->status.has_descendants || scope->from_exec)
		return _("The target's descendants are sampled already.");
	return scope_may_leave_out_descendants(scope)
		       ? NULL
		       : _("T takes in the descendants of the processes that -p names.");
}

/* In the time before, they would seem to have been idle. */
static void start_afresh_with_them(struct ui *ui, struct answer *answer)
{
	if (answer->failed) {
		ui_say(ui, _("Cannot take them in: %s"), answer->error.message);
	} else if (!answer->count) {
		ui_say(ui, _("The target has no descendants that are left out."));
	} else {
		start_window_at_cut(ui, answer);
		ui_say(ui,
		       ngettext(
			       "%zu more process is sampled from now on, so the window starts afresh.",
			       "%zu more processes are sampled from now on, so the window starts afresh.",
			       answer->count),
		       answer->count);
	}
}

void include_descendants(struct ui *ui, enum action action)
{
	if (obstacle(ui))
		ui_say(ui, "%s", obstacle(ui));
	else
		request_descendants(ui, start_afresh_with_them);
}
